package activities

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/fetch"
	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestWhichBodiesAreNeeded(t *testing.T) {
	const health, job, watch = "kind: wait\n", "kind: wait\nstate: .s\nsuccess: [done]\n", "kind: watch\n"
	for _, tc := range []struct {
		fields string
		status int
		want   fetch.Need
	}{
		{health, 200, fetch.Unneeded},
		{health + "statuses: {409: read}", 409, fetch.Unneeded},
		{health + "output: .", 200, fetch.Required},
		{health + "detail: .why", 503, fetch.Wanted},
		{job, 200, fetch.Required},
		{job, 503, fetch.Unneeded},
		{job + "statuses: {409: retry}", 409, fetch.Unneeded},
		{job + "statuses: {409: failure}", 409, fetch.Wanted},
		{job + "statuses: {409: read}", 409, fetch.Required},
		{job + "classify: .verdict", 503, fetch.Wanted},
		{watch, 200, fetch.Required},
		{watch, 503, fetch.Unneeded},
		{watch + "statuses: {302: read}", 302, fetch.Required},
	} {
		parsed, err := spec.Parse([]byte(tc.fields + "\nurl: https://api.test"))
		require.NoError(t, err)
		assert.Equal(t, tc.want, requestOf(readersOf(parsed)[0]).Need(tc.status), tc)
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
