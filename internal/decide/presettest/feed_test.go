package presettest

import (
	"cmp"
	"maps"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// exchange is one request of a watch, its answer, and what must come of it.
type exchange struct {
	query  string // that the watch must ask for, unescaped
	posts  string // a jq condition on the body that it must send
	status int    // default: 200
	header string // one more of the response's, as name: value
	next   string // the query of the next Link
	body   string
	sent   string // +key for a new item, ~key for an updated one
	result meter.Result
}

const graphRefusal = `{"error":{"code":"Request_UnsupportedQuery","message":"not supported"}}`

func feeds() map[string][]exchange {
	const issues = "direction=desc&per_page=100&sort=updated&state=all"
	const newEvent, oldEvent = `{"id":"9","created_at":"2026-01-05T11:59:00Z"}`, `{"id":"8","created_at":"2026-01-05T11:00:00Z"}`
	scripts := map[string][]exchange{
		"github-events": {
			{query: "per_page=100", body: "[" + newEvent + "," + oldEvent + "]", sent: "+8 +9"},
			{query: "per_page=100", body: "[" + newEvent + "," + oldEvent + "]", next: "page=2"},
			{query: "page=2", body: `[{"id":"2","created_at":"2026-01-05T06:00:00Z"}]`, sent: "+2"}, // 6 hours late
		},
		"github-issues": {
			{query: issues, body: `[{"id":2,"pull_request":{},"updated_at":"2026-01-05T11:00:00Z"},{"id":1,"updated_at":"2026-01-05T10:00:00Z"}]`, sent: "+1"},
			{query: issues + "&since=2026-01-05T10:55:00Z", sent: "~1 ~7 +3", body: `[
				{"id":3,"created_at":"2026-01-05T12:00:00Z","updated_at":"2026-01-05T12:00:03Z"},
				{"id":7,"created_at":"2020-01-01T00:00:00Z","updated_at":"2026-01-05T12:00:02Z"},
				{"id":1,"state":"closed","updated_at":"2026-01-05T12:00:01Z"}]`},
		},
		"stripe-events": {
			{query: "limit=100", body: `{"has_more":true,"data":[{"id":"c","created":1767614000},{"id":"b","created":1767613900}]}`},
			{query: "limit=100&starting_after=b", body: `{"has_more":false,"data":[{"id":"a","created":1767613000}]}`, sent: "+a +b +c"},
			{query: "limit=100&created[gte]=1767613700", sent: "+late",
				body: `{"has_more":false,"data":[{"id":"c","created":1767614000},{"id":"late","created":1767613950},{"id":"b","created":1767613900}]}`},
		},
		"slack-history": {
			{query: "limit=200", body: `{"ok":false,"error":"ratelimited"}`, result: meter.Failed},
			{query: "limit=200", body: `{"ok":false,"error":"org_login_required"}`, result: meter.Failed},
			{query: "limit=200", body: `{"ok":true,"messages":[{"ts":"1767614000.000200"}],"response_metadata":{"next_cursor":"c="}}`},
			{query: "limit=200&cursor=c=", sent: "+1767613701.000100 +1767614000.000200",
				body: `{"ok":true,"messages":[{"ts":"1767613701.000100"}],"response_metadata":{"next_cursor":""}}`},
			{query: "limit=200&oldest=1767613701", body: `{"ok":true,"messages":[{"ts":"1767613701.000100"}],"has_more":false,"response_metadata":{"next_cursor":"d"}}`},
			{query: "limit=200&oldest=1767613701&cursor=d", body: `{"ok":true,"messages":[{"ts":"1767614000.000300"}]}`, sent: "+1767614000.000300"},
			{query: "limit=200&oldest=1767613701", body: `{"ok":false,"error":"not_in_channel","messages":[]}`, result: meter.Fatal},
		},
		"microsoft-graph-delta": {
			{body: `{"value":[],"@odata.nextLink":"?$skiptoken=1"}`},
			{query: "$skiptoken=1", body: `{"value":[{"id":"a"},{"id":"b"}],"@odata.deltaLink":"?$deltatoken=1"}`, sent: "+a +b"},
			{query: "$deltatoken=1", body: `{"value":[{"id":"a"},{"id":"b","@removed":{"reason":"deleted"}}],"@odata.deltaLink":"?$deltatoken=2"}`, sent: "~b"},
			{query: "$deltatoken=2", status: 410},
			{body: `{"value":[{"id":"a"},{"id":"c"}],"@odata.deltaLink":"?$deltatoken=3"}`, sent: "+c"},
			{query: "$deltatoken=3", status: 400, body: `{"error":{"code":"SyncStateNotFound"}}`},
			{body: `{"value":[{"id":"a"},{"id":"c"}],"@odata.deltaLink":"?$deltatoken=4"}`},
			{query: "$deltatoken=4", status: 400, body: graphRefusal},
			{body: `{"value":[{"id":"a"},{"id":"d"}],"@odata.deltaLink":"?$deltatoken=5"}`, sent: "+d"},
		},
		"okta-system-log": {
			{query: "limit=200&sortOrder=ASCENDING", next: "after=1", body: `[{"uuid":"a","published":"2026-01-05T11:00:00.000Z"}]`, sent: "+a"},
			{query: "after=1", next: "after=1", body: `[]`},
			{query: "after=1", next: "after=2", body: `[{"uuid":"late","published":"2026-01-05T03:00:00.000Z"}]`, sent: "+late"},
			{query: "after=2", next: "after=3", body: `[]`},
			{query: "after=3", next: "after=3", body: `[]`},
		},
	}
	maps.Copy(scripts, searches())
	maps.Copy(scripts, listings())
	return scripts
}

func watchOf(t *testing.T, preset string) *spec.Watch {
	t.Helper()
	address := home + map[string]string{"github-graphql-issues": "?owner=acme&name=shop", "jira-search": "?jql=project=A+OR+project=B"}[preset]
	return watchAt(t, preset, address)
}

func watchAt(t *testing.T, preset, address string) *spec.Watch {
	t.Helper()
	w := spec.Watch{Endpoint: spec.Endpoint{URL: address, Preset: preset}}
	require.NoError(t, w.Validate())
	return new(w.WithDefaults())
}

func (x exchange) response(to string) source.Response {
	raw := source.Response{URL: to, Status: cmp.Or(x.status, 200), Body: []byte(x.body)}
	if name, value, found := strings.Cut(x.header, ": "); found {
		raw.Headers = map[string]string{name: value}
	}
	if x.next != "" {
		raw.Headers = map[string]string{"link": "<" + to + `>; rel="self", <` + home + "?" + x.next + `>; rel="next"`}
	}
	return raw
}

func take(t *testing.T, f *feed.Feed) string {
	var words []string
	for events, err := range f.Inbox.Events("w", 0) {
		require.NoError(t, err)
		for _, event := range events {
			words = append(words, map[spec.Change]string{spec.ChangeNew: "+", spec.ChangeUpdated: "~"}[event.Change]+event.Key)
		}
	}
	f.Inbox.Ack(f.Inbox.Numbered)
	f.Cursor.Commit()
	return strings.Join(words, " ")
}

func play(t *testing.T, name string, script []exchange) {
	t.Helper()
	w, f, spend, tally := watchOf(t, name), &feed.Feed{Epoch: "e"}, &meter.Meter{StartedAt: noon()}, &feed.Stats{}
	w.Expand = spec.Expand{} // a script has only the list's requests
	for i, x := range script {
		now := noon().Add(time.Duration(i) * time.Minute)
		request := f.Cursor.Task(w, now)
		asked, err := url.QueryUnescape(request.URL)
		require.NoError(t, err)
		require.Equal(t, strings.TrimSuffix(home+"?"+x.query, "?"), asked, "request %d", i)
		assertPosts(t, w, request, x.posts)

		attempt, page := feed.Read(w, request, x.response(request.URL), now)
		require.Equal(t, cmp.Or(x.result, meter.Answered), attempt.Result, "request %d: %s", i, attempt.Cause)
		step, err := f.Step(w, spend, tally, feed.Exchange{Request: request, Attempt: attempt, Page: page}, now)
		require.NoError(t, err)
		assert.Equal(t, x.result == meter.Fatal, step.Ending != nil, "request %d: %v", i, step.Ending)
		assert.Equal(t, x.sent, take(t, f), "request %d", i)
	}
}

// assertPosts checks a request's body against a jq condition. With no condition, the request must have no body.
func assertPosts(t *testing.T, w *spec.Watch, task feed.Task, condition string) {
	t.Helper()
	request, refusal := task.Poll(&w.Endpoint, w.Page)
	require.Nil(t, refusal)
	if condition == "" {
		assert.Empty(t, string(request.Body))
		return
	}
	body, err := jq.Decode(request.Body)
	require.NoError(t, err)
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	holds, _, err := scope.Optional(condition, body)
	require.NoError(t, err)
	assert.Equal(t, true, holds, "%s in %s", condition, request.Body)
}

func TestFeeds(t *testing.T) {
	for name, script := range feeds() {
		t.Run(name, func(t *testing.T) { play(t, name, script) })
	}
}

func TestAnUnsupportedGraphQueryEndsTheWatch(t *testing.T) {
	refused, fatal := exchange{status: 400, body: graphRefusal}, exchange{status: 400, body: graphRefusal, result: meter.Fatal}
	firstPage := exchange{body: `{"value":[],"@odata.nextLink":"?$skiptoken=1"}`}
	for name, script := range map[string][]exchange{
		"from the start": {refused, fatal},
		"after a poll": {
			{body: `{"value":[],"@odata.deltaLink":"?$deltatoken=1"}`}, {query: "$deltatoken=1", status: 400, body: graphRefusal}, refused, fatal,
		},
		"on page two": {
			firstPage, {query: "$skiptoken=1", status: 400, body: graphRefusal},
			firstPage, {query: "$skiptoken=1", status: 400, body: graphRefusal, result: meter.Fatal},
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, "microsoft-graph-delta", script) })
	}
}

func TestOktaIsAskedOnlyForWhatItKeeps(t *testing.T) {
	w := spec.Watch{Endpoint: spec.Endpoint{URL: home, Preset: "okta-system-log"}, Start: "2020-01-01T00:00:00Z"}.WithDefaults()
	asked, err := url.Parse(new(feed.Cursor).Task(&w, noon()).URL)
	require.NoError(t, err)
	assert.Equal(t, "2025-10-07T12:00:00Z", asked.Query().Get("since"))
}

func TestSlackHasMoreWithoutACursorIsADeadEnd(t *testing.T) {
	w := watchOf(t, "slack-history")
	raw := exchange{body: `{"ok":true,"has_more":true,"messages":[{"ts":"1767614000.000200"}]}`}.response(w.URL)
	_, page := feed.Read(w, new(feed.Cursor).Task(w, noon()), raw, noon())
	require.NotNil(t, page)
	assert.True(t, page.DeadEnd)
}

func TestAnErrorBodyIsNoEmptyPage(t *testing.T) {
	for name := range feeds() {
		w := watchOf(t, name)
		for _, body := range []string{`{}`, `{"error":{"message":"oops"}}`, `{"ok":false}`, `<html>Sign in</html>`} {
			_, page := feed.Read(w, new(feed.Cursor).Task(w, noon()), exchange{body: body}.response(w.URL), noon())
			assert.Nil(t, page, "%s: %s", name, body)
		}
	}
}
