package activities

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func reportAfter(t *testing.T, wait time.Duration) {
	usual := reportEvery
	reportEvery = wait
	t.Cleanup(func() { reportEvery = usual })
}

func TestBodyIsPostedForEachEvent(t *testing.T) {
	reportAfter(t, time.Hour)
	url, posts := receiver(t, accept)
	body := `{"e-1": {text: .change}, "e-2": "say \"hi\"", "e-3": "[1, 2]"}[.id]`
	require.Equal(t, wire.SendResult{Delivered: 3}, deliverThree(t, Config{}, wire.DeliverInput{Target: spec.Target{Webhook: url}, Body: body}))
	for _, want := range []string{`application/json {"text":"new"}`, `text/plain; charset=utf-8 say "hi"`, `application/json [1, 2]`} {
		post := <-posts
		assert.Equal(t, want, post.Header.Get("Content-Type")+" "+string(post.body))
	}
}

func TestBodyThatFailsRejectsItsEvent(t *testing.T) {
	reportAfter(t, time.Hour)
	for _, bad := range []string{"empty", "null", `error("no")`, "(1, 2)"} {
		url, posts := receiver(t, accept)
		result := deliverThree(t, Config{}, wire.DeliverInput{Target: spec.Target{Webhook: url}, Body: `if .id == "e-2" then ` + bad + ` else . end`})
		assert.Contains(t, result.Refusal, "deliver.body, on event e-2")
		assert.Equal(t, []any{1, 1, "e-2", 1}, []any{len(posts), result.Delivered, result.Refused.Event, result.Refused.Rejected})
	}
}

func TestWhichStatusesReject(t *testing.T) {
	reportAfter(t, time.Hour)
	for status, rejected := range map[int]int{400: 1, 409: 1, 413: 1, 422: 1, 301: 0, 401: 0, 403: 0, 404: 0, 408: 0, 410: 0, 429: 0, 500: 0} {
		var calls atomic.Int32
		url, _ := receiver(t, func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) > 2 {
				w.WriteHeader(status)
			}
		})
		result := deliverThree(t, Config{}, wire.DeliverInput{Target: spec.Target{Webhook: url}, Body: "."})
		assert.Equal(t, []any{2, "e-3", rejected}, []any{result.Delivered, result.Refused.Event, result.Refused.Rejected}, status)
	}
}

func TestWhichExitCodesReject(t *testing.T) {
	for code, rejected := range map[string]int{"65": 3, "1": 0} {
		config := Config{Sinks: map[string]Sink{"run": {Command: []string{"sh", "-c", "exit " + code}}}}
		assert.Equal(t, rejected, deliverTo(t, config, spec.Target{Sink: "run"}, 3).Refused.Rejected)
	}
}

func TestFileGetsARejectedEventOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dead")
	config := Config{Sinks: map[string]Sink{"dead": {File: path}}}
	setAside := func(event string) int {
		return deliverThree(t, config, wire.DeliverInput{Target: spec.Target{Sink: "dead"}, Aside: &wire.Aside{Event: event, Reason: "HTTP 422"}}).Delivered
	}
	assert.Equal(t, []int{1, 1, 0}, []int{setAside("e-1"), setAside("e-1"), setAside("e-2")})
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(data), "\n"))
	assert.Contains(t, string(data), `,"rejected":"HTTP 422"}`)
}

func TestSlowPostsAreReportedOneByOne(t *testing.T) {
	reportAfter(t, 0)
	url, posts := receiver(t, accept)
	result := deliverThree(t, Config{}, wire.DeliverInput{Target: spec.Target{Webhook: url}, Body: "."})
	assert.Equal(t, wire.SendResult{Delivered: 1}, result)
	assert.Len(t, posts, 1)
}
