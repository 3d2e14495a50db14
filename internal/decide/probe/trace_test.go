package probe

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	tracedList = "kind: watch\nurl: https://api.test/x\nitems: .items\n"
	tracedJob  = "kind: wait\nurl: https://api.test/x\nstate: .s\nsuccess: [done]\n"
)

// traced is a trace in skipped time.
type traced struct {
	Report
	asked []string // each request's path and query
	slept []time.Duration
}

// trace answers with each result in turn. The last one repeats.
func trace(t *testing.T, written string, polls int, results ...Result) (got traced) {
	t.Helper()
	s, err := spec.Parse([]byte(written))
	require.NoError(t, err)
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	got.Report, err = Trace{
		Polls: polls, Verbose: true, Now: func() time.Time { return now },
		Get: func(request source.Request) (Result, error) {
			got.asked = append(got.asked, strings.TrimPrefix(request.URL, "https://api.test"))
			result := results[min(len(got.asked), len(results))-1]
			result.Response.URL = request.URL
			return result, nil
		},
		Sleep: func(d time.Duration, _ string) error {
			now, got.slept = now.Add(d), append(got.slept, d)
			return nil
		},
	}.Try(s)
	require.NoError(t, err)
	_, err = json.Marshal(got.Report)
	require.NoError(t, err)
	return got
}

func (r Result) with(header, value string) Result {
	r.Response.Headers = map[string]string{header: value}
	return r
}

func eventsOf(poll Poll) (events []string) {
	for _, event := range poll.Watch.Events {
		events = append(events, fmt.Sprintf("%s %s %s", event.Change, event.Key, event.Item))
	}
	return events
}

func TestATraceWalksPagesAndMovesSince(t *testing.T) {
	got := trace(t, tracedList+"updated: .at\nselect: select(.id != 3) | .n\nsince: {param: since, overlap: 1m}\npage: {style: cursor, next: .next, param: p}", 2,
		answer(200, `{"items": [{"id": 1, "n": 1, "at": "2030-01-01T11:00:00Z"}], "next": "b"}`),
		answer(200, `{"items": [{"id": 2, "n": 2, "at": "2030-01-01T11:10:00Z"}, {"id": 3, "at": "2030-01-01T11:10:00Z"}]}`),
		answer(200, `{"items": [{"id": 2, "n": 2, "at": "2030-01-01T11:10:00Z"}, {"id": 1, "n": 9, "at": "2030-01-01T11:20:00Z"}]}`))
	assert.True(t, got.Readable)
	assert.Equal(t, []string{"/x", "/x?p=b", "/x?since=2030-01-01T11%3A09%3A00Z"}, got.asked)
	assert.Equal(t, []time.Duration{maxGap}, got.slept)
	assert.Equal(t, []string{"new 1 1", "new 2 2"}, eventsOf(got.Polls[0]))
	assert.Equal(t, []string{"updated 1 9"}, eventsOf(got.Polls[1]))
	assert.Equal(t, []int{1, 0, 1}, []int{got.Polls[0].Watch.Dropped, got.Polls[1].Watch.Dropped, got.Polls[1].Watch.Duplicates})
}

func TestATraceExpandsItems(t *testing.T) {
	got := trace(t, tracedList+`expand: {url: '"/item/\(.id)"'}`, 2, answer(200, `{"items": [{"id": 1}]}`), answer(200, `{"n":7}`), answer(200, `{"items": [{"id": 1}]}`))
	assert.Equal(t, []string{"/x", "/item/1", "/x"}, got.asked)
	assert.Equal(t, []string{`new 1 {"n":7}`}, eventsOf(got.Polls[0]))
}

func TestATraceFindsDeletionsWithNoStore(t *testing.T) {
	got := trace(t, tracedList+"store: true\nchanges: [deleted]", 3,
		answer(200, `{"items": [{"id": 1}, {"id": 2}, {"id": 3}]}`), answer(200, `{"items": [{"id": 1}, {"id": 2}]}`))
	assert.Equal(t, []string{"deleted 3 null"}, eventsOf(got.Polls[2]))
}

func TestWhereATraceStops(t *testing.T) {
	running, empty := answer(200, `{"s": "running"}`), answer(200, `{"items": []}`)
	var endless []Result
	for i := range 2 * maxPollRequests {
		endless = append(endless, answer(200, fmt.Sprintf(`{"items": [{"id": %d}]}`, i)))
	}
	for _, tc := range []struct {
		written  string
		results  []Result
		requests int
		stopped  string
		readable bool
	}{
		{tracedJob, []Result{running}, 3, "", true},
		{tracedJob, []Result{running, answer(200, `{"s": "done"}`)}, 2, "a run would end as satisfied (state)", true},
		{tracedJob, []Result{running, answer(200, `{}`)}, 3, "", false},
		{tracedJob + "result: '\"/r\"'", []Result{answer(200, `{"s": "done"}`)}, 1, "would fetch its result", true},
		{tracedJob + "submit: {url: https://api.test/jobs}", []Result{running}, 3, "", true},
		{tracedJob + "budget: {requests: 2}", []Result{running}, 2, "the request budget of 2 ran out", true},
		{tracedList, []Result{empty, answer(503, "busy")}, 2, "a run would try again after HTTP 503 (body: busy)", false},
		{tracedList, []Result{answer(400, "no account")}, 1, "observation_error (http_status): HTTP 400 (body: no account)", false},
		{tracedList, []Result{empty.with("retry-after", "600")}, 1, "a pause of 10m (Retry-After)", true},
		{tracedList + "page: {style: number, param: p}", endless, maxPollRequests, "at most 50 requests", true},
	} {
		got := trace(t, tc.written, 3, tc.results...)
		stopped := got.Polls[len(got.Polls)-1].Stopped
		assert.Len(t, got.asked, tc.requests, tc.written)
		assert.NotContains(t, got.asked, "/jobs")
		assert.Contains(t, stopped, tc.stopped)
		assert.Equal(t, tc.stopped == "", stopped == "", stopped)
		assert.Equal(t, tc.readable, got.Readable, tc.written)
	}
}

func TestATraceKeepsToTheServersPacing(t *testing.T) {
	assert.Equal(t, []time.Duration{time.Minute}, trace(t, tracedList, 2, answer(200, `{"items": []}`).with("x-poll-interval", "60")).slept)
}

func TestATraceIsRedacted(t *testing.T) {
	got := trace(t, "kind: watch\nurl: https://api.test/x?api_key=hidden-1&limit=5\nheaders: {X-Api-Key: hidden-2}\nitems: .items\npage: {style: number, param: p}", 1,
		answer(200, `{"items": [{"id": 1, "password": "hidden-3"}]}`).with("set-cookie", "session=hidden-4"), answer(200, `{"items": []}`))
	encoded, err := json.Marshal(got.Report)
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), "hidden")
	assert.Equal(t, "https://api.test/x?api_key=REDACTED&limit=5&p=1", got.Polls[0].Exchanges[0].Request.URL)
}
