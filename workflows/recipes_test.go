package workflows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

// recipe is a section of docs/recipes.md, ready to run against a fake API.
type recipe struct {
	*harness
	source string
	folder string   // holds the config, and the files that it names
	sent   []string // each event's change, key and item
}

func newRecipe(t *testing.T, heading string, api func(request) reply) *recipe {
	t.Helper()
	page, err := os.ReadFile("../docs/recipes.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(section, -1)
	require.Len(t, blocks, 2, "a spec and a config")

	r := &recipe{harness: newHarness(t, api), source: blocks[0][1], folder: t.TempDir()}
	t.Cleanup(func() { _ = r.store.Close() })
	require.NoError(t, os.WriteFile(r.file("worker.yaml"), []byte(blocks[1][1]), 0o600))
	r.config, err = activities.LoadConfig(r.file("worker.yaml"))
	require.NoError(t, err)
	r.config.Transport = r.harness
	if !strings.Contains(r.source, "\ndeliver:") {
		r.source += "deliver: {sink: test}\n"
		r.config.Sinks = map[string]activities.Sink{"test": {Func: r.collect}}
	}
	return r
}

func (r *recipe) collect(_ context.Context, d activities.Delivery) error {
	for _, event := range d.Events {
		r.sent = append(r.sent, fmt.Sprintf("%s %s %s", event.Change, event.Key, event.Item))
	}
	return nil
}

func (r *recipe) file(name string) string { return filepath.Join(r.folder, name) }

func (r *recipe) read(name string) string {
	data, err := os.ReadFile(r.file(name))
	assert.NoError(r.t, err)
	return strings.TrimSpace(string(data))
}

func (r *recipe) poll(times int) {
	receipt := r.run(spec.KindWatch, fmt.Sprintf("%sbudget: {polls: %d}", r.source, times))
	require.Equal(r.t, spec.ReasonPolls, receipt.Reason, receipt.Message)
}

func TestRecipeForGraphQL(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "shop-secret")
	const a, b, paid = `{"id":"a","updatedAt":"2026-01-05T10:00:00Z"}`, `{"id":"b","updatedAt":"2026-01-05T11:00:00Z"}`,
		`{"id":"a","status":"paid","updatedAt":"2026-01-05T12:00:00Z"}`
	orders := func(nodes string, more bool, errors string) reply {
		return reply{body: fmt.Sprintf(`{"data":{"orders":{"nodes":[%s],"pageInfo":{"hasNextPage":%t,"endCursor":"c"}}},"errors":[%s]}`, nodes, more, errors)}
	}
	answers := script(orders(a, true, ""), orders("", false, `{"message":"timed out"}`), orders(b, false, ""), orders(b+","+paid, false, ""))
	var asked []string
	r := newRecipe(t, "GraphQL", func(got request) reply {
		var body struct{ Variables json.RawMessage }
		assert.NoError(t, json.NewDecoder(got.Body).Decode(&body))
		assert.Equal(t, "POST Bearer shop-secret", got.Method+" "+got.Header.Get("Authorization"))
		asked = append(asked, string(body.Variables))
		return answers(got)
	})
	r.poll(2)
	assert.Equal(t, []string{"new a " + a, "new b " + b, "updated a " + paid}, r.sent)
	assert.Equal(t, []string{
		`{"after":null,"from":null}`, `{"after":"c","from":null}`, `{"after":"c","from":null}`, `{"after":null,"from":"2026-01-05T10:55:00Z"}`,
	}, asked)
}

func TestRecipeForAListOfIDs(t *testing.T) {
	t.Setenv("DESK_KEY", "desk-secret")
	revision := 0
	r := newRecipe(t, "A list of IDs", func(got request) reply {
		assert.Equal(t, "desk-secret", got.Header.Get("X-Api-Key"))
		switch got.URL.RequestURI() {
		case "/v1/tickets":
			revision++
			return reply{body: `{"tickets":[{"id":"a/1","revision":1}],"next_cursor":"c"}`}
		case "/v1/tickets?cursor=c":
			return reply{body: fmt.Sprintf(`{"tickets":[{"id":"b","revision":%d}]}`, revision)}
		case "/v1/tickets/a%2F1":
			return reply{body: `{"subject":"Printer","notes":"long"}`}
		case "/v1/tickets/b":
			return reply{body: `{"subject":"Login"}`}
		}
		return reply{status: 404}
	})
	r.poll(2)
	assert.Equal(t, []string{
		`new a/1 {"revision":1,"subject":"Printer"}`, `new b {"revision":1,"subject":"Login"}`, `updated b {"revision":2,"subject":"Login"}`,
	}, r.sent)
	assert.Len(t, r.requests, 7, "two walks of two pages, and one request for each event")
}

func TestRecipeForDeletions(t *testing.T) {
	t.Setenv("DIRECTORY_TOKEN", "directory-secret")
	walks := 0
	r := newRecipe(t, "A large list with deletions", func(got request) reply {
		if got.URL.Query().Get("after") == "" {
			walks++
			return reply{body: fmt.Sprintf(`{"users":[{"admin":%t,"id":"a"}],"next":"a"}`, walks > 1)}
		}
		// User b is missing from the second walk only, and c from every walk but the first.
		return reply{body: map[int]string{1: `{"users":[{"id":"b"},{"id":"c"}]}`, 2: `{"users":[]}`, 3: `{"users":[{"id":"b"}]}`}[walks]}
	})
	r.poll(3)
	assert.Equal(t, []string{
		`new a {"admin":false,"id":"a"}`, `new b {"id":"b"}`, `new c {"id":"c"}`, `updated a {"admin":true,"id":"a"}`, "deleted c null",
	}, r.sent)
}

func TestRecipeForARotatingToken(t *testing.T) {
	t.Setenv("BOOKS_CLIENT_SECRET", "books-secret")
	const invoice = `{"id":%d,"updated_at":"2026-01-05T10:00:00Z"}`
	var r *recipe
	issued, used := 0, 0
	r = newRecipe(t, "A rotating token", func(got request) reply {
		current := fmt.Sprint("refresh-", issued)
		if got.URL.Host == "login.example.com" {
			if got.FormValue("refresh_token") != current {
				return reply{status: 400, body: `{"error":"invalid_grant"}`}
			}
			issued++
			return reply{
				headers: map[string]string{"Content-Type": "application/json"},
				body:    fmt.Sprintf(`{"access_token":"access-%d","refresh_token":"refresh-%[1]d","token_type":"Bearer","expires_in":3600}`, issued),
			}
		}
		assert.Equal(t, current, r.read("books.token"), "it is saved before its access token is used")
		if got.Header.Get("Authorization") != fmt.Sprint("Bearer access-", issued) || used == issued { // each access token works once
			return reply{status: 401}
		}
		used = issued
		return reply{body: fmt.Sprintf(`{"invoices":[`+invoice+`]}`, issued)}
	})
	require.NoError(t, os.WriteFile(r.file("books.token"), []byte("refresh-0\n"), 0o600))
	r.poll(2)
	assert.Equal(t, []string{fmt.Sprintf("new 1 "+invoice, 1), fmt.Sprintf("new 2 "+invoice, 2)}, r.sent)
	assert.Equal(t, "refresh-2", r.read("books.token"))
}

func TestRecipeForAChatMessage(t *testing.T) {
	t.Setenv("CHAT_WEBHOOK_URL", "https://chat.example.com/hooks/chat-secret")
	lists := []string{
		`{"id":1,"name":"API","status":"open"},{"id":2,"name":"Past","status":"resolved"}`,
		`{"id":1,"name":"API","status":"resolved"},{"id":3,"name":"Spam","status":"open"},{"id":4,"name":"<!channel> \"DNS\"","status":"open"}`,
	}
	polls := 0
	var posted []string
	r := newRecipe(t, "A chat message", func(got request) reply {
		if got.URL.String() != "https://chat.example.com/hooks/chat-secret" {
			polls++
			return reply{body: `{"incidents":[` + lists[min(polls, len(lists))-1] + `]}`}
		}
		body, _ := io.ReadAll(got.Body)
		var message struct{ Text string }
		if json.Unmarshal(body, &message) != nil || strings.HasPrefix(message.Text, "Spam") {
			return reply{status: 400, body: "invalid_payload"}
		}
		posted = append(posted, message.Text)
		return reply{body: "ok"}
	})
	r.poll(3)
	assert.Equal(t, []string{"API is resolved", `&lt;!channel&gt; "DNS" is open`}, posted)
	var rejected struct{ Key, Rejected string }
	require.NoError(t, json.Unmarshal([]byte(r.read("rejected.ndjson")), &rejected))
	assert.Equal(t, "3", rejected.Key)
	assert.Contains(t, rejected.Rejected, "400")
}
