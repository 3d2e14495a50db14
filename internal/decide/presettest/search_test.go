package presettest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// rows turns "a@11:00 b@10:00" into JSON objects, by a format that takes an ID and a time of day.
func rows(format, words string) string {
	var objects []string
	for word := range strings.FieldsSeq(words) {
		id, at, _ := strings.Cut(word, "@")
		objects = append(objects, fmt.Sprintf(format, id, at))
	}
	return "[" + strings.Join(objects, ",") + "]"
}

const timedRow = `{"id":%q,"updatedAt":"2026-01-05T%s:00.000Z"}`

// connection has an end cursor on its last page too, as real ones do.
func connection(words string, more bool) string {
	return fmt.Sprintf(`{"issues":{"nodes":%s,"pageInfo":{"hasNextPage":%t,"endCursor":"end of %s"}}}`, rows(timedRow, words), more, words)
}

func linear(words string, more bool) string { return `{"data":` + connection(words, more) + `}` }

func repository(words string, more bool) string {
	return `{"data":{"repository":` + connection(words, more) + `}}`
}

func withError(body, graphQLError string) string {
	return `{"errors":[` + graphQLError + `],` + body[1:]
}

func notionPage(title, signature string) string {
	return fmt.Sprintf(`{"id":"b","last_edited_time":"2026-01-05T11:59:00.000Z","title":%q,
		"cover":{"file":{"url":"https://files.test/a.png?sig=%s","expiry_time":"%[2]s"}}}`, title, signature)
}

// searches has the presets that poll by POST.
func searches() map[string][]exchange {
	const (
		linearFirst = `.variables == {after: null, filter: {}}`
		linearSince = `.variables == {after: null, filter: {updatedAt: {gte: "2026-01-05T10:55:00Z"}}}`
		githubFirst = `.variables == {owner: "acme", name: "shop", after: null, filter: {}}`
		githubSince = `.variables.filter == {since: "2026-01-05T10:55:00Z"}`
		notionFirst = `. == {page_size: 100, sort: {timestamp: "last_edited_time", direction: "descending"}}`
		notionOld   = `{"id":"a","last_edited_time":"2026-01-05T09:00:00.000Z"}`
		hubspot     = `[.filterGroups[].filters[][]] == ["GT", "hs_object_id", `
		jiraRow     = `{"id":%q,"fields":{"updated":"2026-01-05T%s:00.000+0100"}}`
		jiraSince   = `.jql == "(project=A OR project=B) AND updated >= 1767609900000 ORDER BY updated DESC"`
	)
	return map[string][]exchange{
		"linear-issues": {
			{posts: linearFirst, status: 400, body: `{"errors":[{"extensions":{"code":"RATELIMITED"}}]}`, result: meter.Failed},
			{posts: linearFirst, body: withError(linear("", false), `{"extensions":{"type":"internal error"}}`), result: meter.Failed},
			{posts: linearFirst, body: linear("b@11:00", true)},
			{posts: `.variables.after == "end of b@11:00"`, body: linear("a@10:00", false), sent: "+a +b"},
			{posts: linearSince, body: withError(linear("a@12:01", false), `{"message":"a field failed"}`), result: meter.Failed},
			{posts: linearSince, body: linear("a@12:01 b@11:00", false), sent: "~a"},
			{posts: "true", status: 400, body: `{"errors":[{"extensions":{"code":"GRAPHQL_VALIDATION_FAILED"}}]}`, result: meter.Fatal},
		},
		"github-graphql-issues": {
			{posts: githubFirst, body: `{"errors":[{"type":"RATE_LIMITED"}]}`, result: meter.Failed},
			{posts: githubFirst, body: `{"errors":[{"type":"RATE_LIMIT","code":"graphql_rate_limit"}]}`, result: meter.Failed},
			{posts: githubFirst, body: repository("b@11:00", true)},
			{posts: `.variables.after == "end of b@11:00"`, body: repository("a@10:00", false), sent: "+a +b"},
			{posts: githubSince, body: withError(repository("", false), `{"message":"timed out"}`), result: meter.Failed},
			{posts: githubSince, body: repository("a@12:01 b@11:00", false), sent: "~a"},
			{posts: "true", body: `{"data":{"repository":null},"errors":[{"type":"NOT_FOUND"}]}`, result: meter.Fatal},
		},
		"notion-search": {
			{posts: notionFirst, body: `{"results":[` + notionPage("one", "x") + `],"has_more":true,"next_cursor":"c"}`},
			{posts: `.start_cursor == "c"`, body: `{"results":[` + notionOld + `],"has_more":false,"next_cursor":null}`, sent: "+a +b"},
			{posts: notionFirst, body: `{"results":[` + notionPage("one", "y") + "," + notionOld + `],"has_more":true,"next_cursor":"c"}`},
			{posts: notionFirst, body: `{"results":[` + notionPage("two", "z") + "," + notionOld + `],"has_more":false}`, sent: "~b"}, // in the same minute
		},
		"hubspot-search": {
			{posts: hubspot + `"0"]`, body: `{"results":` + rows(timedRow, "5@11:00") + `,"paging":{"next":{"after":"1"}}}`, sent: "+5"},
			{posts: hubspot + `"5"] and (has("after") | not)`, body: `{"results":` + rows(timedRow, "9@10:00") + `}`, sent: "+9"},
			{posts: hubspot + `"0", "GTE", "hs_lastmodifieddate", "1767609900000"]`, body: `{"results":` + rows(timedRow, "5@11:00 7@10:50") + `}`, sent: "+7"},
			{posts: "true", body: `{"total":0,"results":[]}`},
		},
		"jira-search": {
			{posts: `.jql == "(project=A OR project=B) ORDER BY updated DESC" and (has("nextPageToken") | not) and (.fields | index("updated") != null)`,
				body: `{"issues":` + rows(jiraRow, "2@12:00") + `,"nextPageToken":"t"}`},
			{posts: `.nextPageToken == "t"`, body: `{"issues":` + rows(jiraRow, "1@11:00") + `,"isLast":true}`, sent: "+1 +2"},
			{posts: jiraSince, body: `{"issues":` + rows(jiraRow, "2@12:00 3@11:50") + `,"isLast":true}`, header: "x-seraph-loginreason: OK", sent: "+3"},
		},
	}
}

func TestARefusedLogInIsNoEmptyPage(t *testing.T) {
	for name, x := range map[string]exchange{
		"jira-search":   {body: `{"issues":[],"isLast":true}`, header: "x-seraph-loginreason: AUTHENTICATED_FAILED"},
		"linear-issues": {status: 400, body: `{"errors":[{"extensions":{"type":"authentication error"}}]}`},
		"s3-objects":    {status: 400, body: `<Error><Code>ExpiredToken</Code></Error>`},
	} {
		w := watchOf(t, name)
		attempt, page := feed.Read(w, new(feed.Cursor).Task(w, noon()), x.response(w.URL), noon())
		assert.Nil(t, page, name)
		assert.Equal(t, spec.ReasonUnauthorized, attempt.Reason, name)
	}
}

func TestAGraphQLErrorIsQuoted(t *testing.T) {
	w := watchOf(t, "github-graphql-issues")
	raw := exchange{body: `{"errors":[{"message":"no field titel","extensions":{"code":"undefinedField"}}]}`}.response(w.URL)
	attempt, _ := feed.Read(w, new(feed.Cursor).Task(w, noon()), raw, noon())
	assert.Equal(t, meter.Fatal, attempt.Result)
	assert.Contains(t, attempt.Cause, "no field titel")
}

func TestAListThatIsCutShortIsADeadEnd(t *testing.T) {
	for name, body := range map[string]string{
		"notion-search": `{"results":[],"has_more":false,"next_cursor":null,"request_status":{"type":"incomplete"}}`,
		"jira-search":   `{"issues":[],"isLast":false}`,
		"s3-objects":    `<ListBucketResult><IsTruncated>true</IsTruncated><NextMarker>a</NextMarker></ListBucketResult>`,
	} {
		w := watchOf(t, name)
		_, page := feed.Read(w, new(feed.Cursor).Task(w, noon()), exchange{body: body}.response(w.URL), noon())
		require.NotNil(t, page, name)
		assert.True(t, page.DeadEnd, name)
	}
}

func TestTheQueryReachesTheBody(t *testing.T) {
	for _, tc := range []struct{ preset, address, posts string }{
		{"linear-issues", "?team=ENG&fields=dueDate", `.variables.filter == {team: {key: {eq: "ENG"}}} and (.query | contains("updatedAt dueDate }"))`},
		{"github-graphql-issues", `?owner=a"\(1)&name=$page`, `.variables | .owner == "a\"\\(1)" and .name == "$page"`},
		{"notion-search", "?query=road+map", `.query == "road map"`},
		{"hubspot-search", "?properties=email,phone", `.properties == ["email", "phone"]`},
		{"jira-search", "?jql=labels=x&fields=labels", `.fields == ["created", "updated", "labels"]`},
	} {
		w := watchAt(t, tc.preset, home+tc.address)
		assert.Equal(t, home, w.URL)
		assertPosts(t, w, new(feed.Cursor).Task(w, noon()), tc.posts)
	}
}

func TestHubSpotContactsHaveTheirOwnTime(t *testing.T) {
	for object, property := range map[string]string{"contacts": "lastmodifieddate", "0-1": "lastmodifieddate", "deals": "hs_lastmodifieddate"} {
		w := watchAt(t, "hubspot-search", "https://api.test/crm/v3/objects/"+object+"/search")
		w.Start = "2026-01-01T00:00:00Z"
		assertPosts(t, w, new(feed.Cursor).Task(w, noon()), fmt.Sprintf(`.filterGroups[0].filters[1].propertyName == %q`, property))
	}
}
