package job_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const submitURL = "https://api.test/v1/jobs"

func waitOf(pollURL string) *spec.Wait {
	return new(spec.Wait{Submit: &spec.Submit{URL: submitURL, PollURL: pollURL}, State: ".s", Success: []string{"done"}}.WithDefaults())
}

func read(w *spec.Wait, status int, body string) job.Submitted {
	raw := source.Response{URL: submitURL, Status: status, Body: []byte(body), CredentialOrigins: []string{"https://eu.api.test"}}
	raw.Headers = map[string]string{"location": "/jobs/8/"}
	return job.ReadSubmit(w, raw, time.Time{})
}

func TestPollURL(t *testing.T) {
	for _, tc := range []struct{ expression, body, want, fault string }{
		{".url", `{"url": "/jobs/7"}`, "https://api.test/jobs/7", ""},
		{`"jobs/\(.id | @uri)"`, `{"id": "a/b?"}`, "https://api.test/v1/jobs/a%2Fb%3F", ""},
		{".url", `{"url": "https://eu.api.test/7"}`, "https://eu.api.test/7", ""},
		{`"/jobs/latest"`, ``, "https://api.test/jobs/latest", ""},
		{".url // $headers.location", `{}`, "https://api.test/jobs/8/", ""},
		{`.url // "/jobs/latest"`, `{}`, "https://api.test/jobs/latest", ""},
		{".url + .query", `{"url": "/jobs/7", "query": ""}`, "https://api.test/jobs/7", ""},
		{`.job as {$id} | "/jobs/\($id + 1)/" # a comment`, `{"job": {"id": 6}}`, "https://api.test/jobs/7/", ""},
		{".url", `{"url": "https://other.test/7"}`, "", "neither the polled origin"},
		{".url", `{"url": "file:///etc/passwd"}`, "", "http://"},
		{".url", `{"url": 7}`, "", "a number"},
		{".url", `{"link": "/jobs/7"}`, "", `the keys "link"`},
		{`"/jobs/" + .id`, `{}`, "", "lacks"},
		{`"/p/" + .p + "/jobs/" + .id`, `{"p": "1"}`, "", "lacks"},
		{`["/p", .p, "jobs", .id] | join("/")`, `{"p": "1"}`, "", "lacks"},
		{`"/jobs/" + (.id // "")`, `{}`, "", "lacks"},
		{`"/jobs/" + .id`, `{"id": ""}`, "", "lacks"},
		{`"/jobs/\(.id | @uri)"`, `{"id": ""}`, "", "lacks"},
		{`"/p/\(.p)/jobs/\(.id)"`, `{"p": 1}`, "", "lacks"},
		{`"/jobs/\(.id | @uri)"`, `{"id": ".."}`, "", "another resource"},
		{".url", `{"url": "/` + strings.Repeat("x", 20<<10) + `"}`, "", "not a URL"},
	} {
		reply := read(waitOf(tc.expression), 201, tc.body)
		if tc.fault == "" {
			assert.Equal(t, &job.Accepted{URL: tc.want}, reply.Accepted, reply.Cause)
		} else {
			assert.Contains(t, reply.Cause, tc.fault)
			assert.True(t, reply.Uncertain && reply.Accepted == nil && reply.Result == meter.Fatal, tc.expression)
		}
	}
}

func TestWhichStatusesLeaveDoubt(t *testing.T) {
	for status, uncertain := range map[int]bool{
		301: true, 302: true, 304: true, 408: true, 500: true, 502: true, 503: true, 504: true,
		307: false, 308: false, 400: false, 401: false, 404: false, 409: false, 425: false, 429: false,
	} {
		reply := read(waitOf(".url"), status, `{"url": "/7"}`)
		assert.Nil(t, reply.Accepted, status)
		assert.Equal(t, uncertain, reply.Uncertain, status)
	}
}

func TestOnlyAStateTellsA303FromALogInPage(t *testing.T) {
	w := waitOf(".url")
	assert.NotNil(t, read(w, 303, `{"url": "/7"}`).Accepted)
	w.State = ""
	assert.Nil(t, read(w, 303, `{"url": "/7"}`).Accepted)
}

func TestWhichErrorsLeaveDoubt(t *testing.T) {
	for err, uncertain := range map[source.Error]bool{
		{Kind: source.Network, Sent: true}:                      true,
		{Kind: source.HeadersTooLarge, Sent: true}:              true,
		{Kind: source.Network, Sent: true, Unreached: true}:     false,
		{Kind: source.Certificate, Sent: true, Unreached: true}: false,
		{Kind: source.CredentialOutage, Sent: true}:             false,
		{Kind: source.Refused}:                                  false,
	} {
		assert.Equal(t, uncertain, job.SubmitFailure(&err).Uncertain, "%+v", err)
	}
}

func TestAJobWithNoAbandonURLIsStillFollowed(t *testing.T) {
	w := waitOf(".url")
	w.Abandon = &spec.Abandon{Method: "DELETE", URL: `"/jobs/" + .id`}
	state := job.State{Accepted: read(w, 202, `{"url": "/7"}`).Accepted}
	require.NotNil(t, state.Accepted)
	assert.Contains(t, state.Warnings()[0], "cannot be abandoned")
	_, err := state.AbandonRequest(w, "")
	assert.NotNil(t, err)
}

func TestKeepMustGiveSomethingSmall(t *testing.T) {
	w := waitOf(".url")
	w.Submit.Keep = ".id"
	assert.Contains(t, read(w, 200, `{"url": "/7"}`).Cause, "gave null")
	assert.Contains(t, read(w, 200, `{"url": "/7", "id": "`+strings.Repeat("x", 5000)+`"}`).Cause, "4 KiB")
}

func TestAHostHeaderStaysOnItsOrigin(t *testing.T) {
	written := *waitOf(".url")
	written.Headers = map[string]string{"host": "internal", "Accept": "x"}
	bound := (&job.State{Accepted: &job.Accepted{URL: "https://eu.api.test/7"}}).Bind(written)
	assert.Equal(t, map[string]string{"Accept": "x"}, bound.Headers)
	assert.Len(t, written.Headers, 2)
}
