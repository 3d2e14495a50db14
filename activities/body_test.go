package activities

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestWhichBodiesAreNeeded(t *testing.T) {
	const health, job, watch = "kind: wait\n", "kind: wait\nstate: .s\nsuccess: [done]\n", "kind: watch\n"
	for _, tc := range []struct {
		fields string
		status int
		want   source.Need
	}{
		{health, 200, source.Unneeded},
		{health + "statuses: {409: read}", 409, source.Unneeded},
		{health + "output: .", 200, source.Optional},
		{health + "detail: .why", 200, source.Optional},
		{health + "classify: .verdict", 200, source.Required},
		{health + "result: .url", 200, source.Required},
		{health + "detail: .why", 503, source.Wanted},
		{job, 200, source.Required},
		{job, 503, source.Unneeded},
		{job + "statuses: {409: retry}", 409, source.Unneeded},
		{job + "statuses: {409: failure}", 409, source.Wanted},
		{job + "statuses: {409: read}", 409, source.Required},
		{job + "classify: .verdict", 503, source.Wanted},
		{watch, 200, source.Required},
		{watch, 503, source.Unneeded},
		{watch + "statuses: {302: read}", 302, source.Required},
	} {
		parsed, err := spec.Parse([]byte(tc.fields + "\nurl: https://api.test"))
		require.NoError(t, err)
		request, _ := run.New(parsed).Request()
		assert.Equal(t, tc.want, request.Need(tc.status), tc)
	}
}

func TestPartOfABodyIsNotReadAsTheState(t *testing.T) {
	task := waitFor(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "16") // of "done with errors"
		w.WriteHeader(http.StatusConflict)
		_, _ = io.WriteString(w, "done")
	}))
	task.Spec.Format, task.Spec.State, task.Spec.Statuses = spec.FormatText, ".", map[int]spec.Action{409: spec.ActionRead}
	assert.Equal(t, meter.Failed, workerWith(t, Config{})(task).Result)
}

func TestAHealthCheckAcceptsAnythingUnlessItsSpecSaysOtherwise(t *testing.T) {
	try, task := workerWith(t, Config{}), waitFor(serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"status": "`+r.Header.Get("Accept")+`"}`)
	}))
	task.Spec.State, task.Spec.Output = "", ""
	assert.Contains(t, try(task).Reading.Warnings[0], `status is "*/*"`)
	task.Spec.Headers = map[string]string{"accept": "text/plain"}
	assert.Contains(t, try(task).Reading.Warnings[0], `status is "text/plain"`)
}

func TestAHealthCheckWithAnOutputOutlastsAStream(t *testing.T) {
	for name, tc := range map[string]struct {
		kind    string
		timeout time.Duration
		ends    bool
	}{
		"an event stream": {kind: "text/event-stream", timeout: time.Hour},
		"another stream":  {kind: "text/plain", timeout: 2 * time.Second},
		"a slow body":     {kind: "text/plain", timeout: time.Hour, ends: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := waitFor(serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", tc.kind)
				_, _ = io.WriteString(w, "first")
				_ = http.NewResponseController(w).Flush()
				if !tc.ends {
					<-r.Context().Done()
					return
				}
				time.Sleep(2500 * time.Millisecond) // longer than an event stream gets
				_, _ = io.WriteString(w, " last")
			}))
			task.Spec.Format, task.Spec.State, task.Spec.Output, task.Spec.Poll.Timeout = spec.FormatText, "", ".", spec.Duration(tc.timeout)
			reading := workerWith(t, Config{})(task).Reading
			require.NotNil(t, reading)
			assert.Equal(t, spec.ClassSuccess, reading.Class)
			if tc.ends {
				assert.Equal(t, `"first last"`, string(reading.Output))
			} else {
				assert.Empty(t, reading.Output)
				assert.Contains(t, reading.OutputFault, "did not end")
			}
		})
	}
}
