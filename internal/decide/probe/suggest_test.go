package probe

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func answer(status int, body string) Result {
	return Result{
		Response: source.Response{URL: "https://api.test/x", Status: status, Body: []byte(body)},
	}
}

// suggest also checks what every suggestion must hold to.
func suggest(t *testing.T, body string) (map[string]any, Report) {
	t.Helper()
	result := answer(200, body)
	suggestion, err := Suggest(spec.Endpoint{URL: result.Response.URL, Headers: map[string]string{"X-Null": "null"}}, result.Response)
	require.NoError(t, err, body)
	assert.Regexp(t, `^[ -~\n]*$`, suggestion.YAML)
	parsed, err := spec.Parse([]byte(suggestion.YAML))
	require.NoError(t, err, suggestion.YAML)
	report := Read(parsed, result, time.Now())
	assert.True(t, report.Readable, suggestion.YAML)

	encoded, err := spec.Encode(parsed)
	require.NoError(t, err)
	var fields map[string]any
	require.NoError(t, json.Unmarshal(encoded, &fields))
	return fields, report
}

func TestSuggestedWatches(t *testing.T) {
	for body, want := range map[string]string{
		`[{"id":1,"updated_at":"2025-01-01T00:00:00Z"}]`:                                                              `{"items":".","key":".id","updated":".updated_at"}`,
		`[{"name":"a","mtime":"Fri, 25 Dec 2026 09:35:59 GMT"},{"name":"b","mtime":"Fri, 25 Dec 2026 09:36:10 GMT"}]`: `{"key":".name","updated":".mtime"}`,
		`[{"id":1,"updated":"2025-01-01T00:00:07Z"}]`:                                                                 `{"updated":".updated","version":"."}`,
		`[{"id":1,"updated":"2025-01-01T00:00:07.000Z"}]`:                                                             `{"version":"."}`,
		`[{"id":1,"modified":"2025-01-01"}]`:                                                                          `{"version":"."}`,
		`[{"id":1,"created":1735689607}]`:                                                                             `{"updated":".created","version":"."}`,
		`[{"id":1,"updated":1735689607000},{"id":2,"updated":1735689607250}]`:                                         `{"updated":".updated","version":null}`,
		`[{"id":1,"updated":"2025-01-01"},{"id":2,"updated":"2025-01-03"},{"id":3,"updated":"2025-01-02"}]`:           `{"order":null}`,
		`[{"id":1,"uuid":"a"},{"id":1,"uuid":"b"}]`:                                                                   `{"key":".uuid","version":null}`,
		`[{"id":1,"line_id":1},{"id":1,"line_id":2}]`:                                                                 `{"key":".line_id","version":"."}`,
		`[{"id":1,"name":"a"},{"id":1,"name":"a"}]`:                                                                   `{"key":".id","version":null}`,
		`["a","b"]`:                         `{"items":".","key":"."}`,
		`{"total":0,"runs":[],"errors":[]}`: `{"items":".runs","key":".id"}`,
		`{"status":"ok","data":[{"user_id":1,"order_id":1},{"user_id":1,"order_id":2}]}`: `{"key":".order_id","version":"."}`,
		`{"value":[],"@odata.nextLink":"/x?p=2"}`:                                        `{"page":{"style":"url","next":".[\"@odata.nextLink\"]"}}`,
		`{"results":[],"next":null}`:                                                     `{"page":{"style":"url","next":".next"}}`,
		`{"items":[],"links":{"next":{"href":"/y"}}}`:                                    `{"page":{"style":"url","next":".links.next.href"}}`,
		`{"files":[],"nextPageToken":"t"}`:                                               `{"page":{"style":"cursor","next":".nextPageToken","param":"pageToken"}}`,
		`{"data":[{"id":"a"}],"has_more":true}`:                                          `{"page":{"style":"cursor","next":".data | last | .id","param":"starting_after","more":".has_more"}}`,
		`{"issues":[{"id":1}],"startAt":0}`:                                              `{"page":{"style":"offset","param":"startAt"}}`,
		`{"hits":[{"id":1}],"page":0}`:                                                   `{"page":{"style":"number","param":"page","first":0}}`,
		`{"data":{"repo":{"edges":[{"node":{"id":1}}],"pageInfo":{"endCursor":"c","hasNextPage":true}}}}`: `{"items":".data.repo.edges","key":".node.id",
			"page":{"style":"cursor","next":".data.repo.pageInfo.endCursor","param":"after","more":".data.repo.pageInfo.hasNextPage"}}`,
		`<rss version="2.0"><channel><item><guid>1</guid></item></channel></rss>`:    `{"format":"feed"}`,
		`<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id></entry></feed>`: `{"format":"feed"}`,
		`{"version":"https://jsonfeed.org/version/1.1","items":[{"id":"1"}]}`:        `{"format":"feed"}`,
		`{"id":7,"owners":[{"id":1}]}`:                                               `{"items":null}`,
		`{"status":"success","data":{"usd":3}}`:                                      `{"items":null}`,
		`<html>hello</html>`:                                                         `{"format":"text"}`,
	} {
		fields, _ := suggest(t, body)
		assert.Equal(t, "watch", fields["kind"], body)
		var wanted map[string]any
		require.NoError(t, json.Unmarshal([]byte(want), &wanted))
		for name, value := range wanted {
			assert.Equal(t, value, fields[name], "%s of %s", name, body)
		}
	}
}

func TestSuggestedWaitsNeverSucceedEarly(t *testing.T) {
	for body, want := range map[string]spec.Class{
		`{"status":"running","items":[{"id":1}]}`:           spec.ClassPending,
		`{"state":"migrating\n\u001b[2J"}`:                  spec.ClassPending,
		`{"status":"success","data":{"state":"encoding"}}`:  spec.ClassPending,
		`{"status":"done","job":{"status":"IN_PROGRESS"}}`:  spec.ClassPending,
		`{"status":{"phase":"Pending"}}`:                    spec.ClassPending,
		`{"status":"completed","conclusion":null}`:          spec.ClassPending,
		`{"name":"op","done":false}`:                        spec.ClassPending,
		`{"status":"completed","conclusion":"failure"}`:     spec.ClassFailure,
		`{"status":"completed","result":"failed"}`:          spec.ClassFailure,
		`{"done":true,"error":{"code":3}}`:                  spec.ClassFailure,
		`{"id":1,"status":"success"}`:                       spec.ClassSuccess,
		`{"status":"SUCCEEDED","address":{"state":"Ohio"}}`: spec.ClassSuccess,
	} {
		_, report := suggest(t, body)
		require.NotNil(t, report.Wait, body)
		assert.Equal(t, want, report.Wait.Class, body)
	}
}

func TestOddNamesAreQuoted(t *testing.T) {
	for _, name := range []string{"", "end", "1st", "a b", "a: #b", `"\(env)`, "x\nkind: wait", "\x1b[2J\u009b\u202e", "größe😀", "it's"} {
		body, err := json.Marshal(map[string]any{name: map[string]any{name: []any{map[string]any{name + "_id": 1}, map[string]any{name + "_id": 2}}}})
		require.NoError(t, err)
		_, report := suggest(t, string(body))
		require.NotNil(t, report.Watch, name)
		assert.Equal(t, []Sample{{Key: "1"}, {Key: "2"}}, report.Watch.First, name)
	}
}

func TestASharedKeyIsWarnedOf(t *testing.T) {
	get := func(source.Request) (Result, error) { return answer(200, `[{"id":1,"t":"a"},{"id":1,"t":"b"}]`), nil }
	endpoint := spec.Endpoint{URL: "https://api.test/x"}
	suggested, err := Explore(endpoint, get)
	require.NoError(t, err)
	assert.Contains(t, suggested.YAML, "share this key")
	tried, err := Try(spec.Watch{Endpoint: endpoint, Items: "."}, get)
	require.NoError(t, err)
	for _, report := range []Report{suggested, tried} {
		require.Len(t, report.Warnings, 1)
		assert.Contains(t, report.Warnings[0], "share")
	}
}

func TestAnErrorSuggestsNothing(t *testing.T) {
	for _, status := range []int{401, 404, 429, 503} {
		_, err := Suggest(spec.Endpoint{URL: "https://api.test/x"}, answer(status, `{"status":"error"}`).Response)
		assert.ErrorContains(t, err, "HTTP ")
	}
}

func TestReportSaysWhyItIsUnreadable(t *testing.T) {
	const job, list = "kind: wait, state: .s, success: [done]", "kind: watch, items: .a, page: {style: url, next: .n}"
	const more = "kind: watch, items: .a, page: {style: url, next: .n, more: .m}"
	for _, c := range []struct {
		fields  string
		result  Result
		verdict spec.Action
		why     string
	}{
		{job, answer(200, `{}`), spec.ActionRead, "state gave null"},
		{job, answer(404, ``), spec.ActionRead, "not found"},
		{job, answer(503, ``), spec.ActionRetry, "HTTP 503"},
		{job, answer(400, ``), spec.ActionFatal, "HTTP 400"},
		{more, answer(200, `{"a":[{"id":1}],"m":true}`), spec.ActionRetry, "poll would fail"},
		{more + ", once: true", answer(200, `{"a":[{"id":1}],"m":true}`), spec.ActionFatal, "poll would fail"},
		{list, answer(200, `{}`), spec.ActionRetry, "missing"},
		{list, answer(200, `{"a":[],"n":"https://other.test/"}`), spec.ActionFatal, "other.test"},
	} {
		parsed, err := spec.Parse([]byte(`{url: "https://api.test/x", ` + c.fields + "}"))
		require.NoError(t, err)
		report := Read(parsed, c.result, time.Now())
		assert.False(t, report.Readable, c.why)
		assert.Equal(t, c.verdict, report.Verdict, c.why)
		assert.Contains(t, report.Why, c.why)
	}
}
