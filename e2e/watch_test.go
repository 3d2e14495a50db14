package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// listing is a page of items with these keys.
func listing(keys ...string) http.HandlerFunc {
	return body(`{"items": [{"id": "` + strings.Join(keys, `"}, {"id": "`) + `"}]}`)
}

// listWatch is a watch with short gaps on a list at .items.
func listWatch(url string) spec.Watch {
	return spec.Watch{Endpoint: jobWait(url).Endpoint, Items: ".items"}
}

func onceWatch(url string) spec.Watch {
	watch := listWatch(url)
	watch.Once = true
	return watch
}

// consume starts a watch and reads its inbox until it is satisfied.
func (s *stage) consume(watch spec.Watch, options pollkeeper.StartOptions) (events []spec.Event, receipt spec.Receipt) {
	s.t.Helper()
	watch.ID, options.Consumed = s.queue, true
	_, err := s.Start(s.ctx, watch, options)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Consume(s.ctx, watch.ID, 60, func(_ context.Context, batch []spec.Event) error {
		events = append(events, batch...)
		return nil
	}))
	receipt = s.result(watch.ID)
	requireEnding(s.t, receipt, spec.Satisfied, spec.ReasonComplete)
	return events, receipt
}

func keysOf(events []spec.Event) (keys []string) {
	for _, event := range events {
		keys = append(keys, event.Key)
	}
	return keys
}

func TestConsumedEventsAreNotRepeatedByTheNextRun(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	watch := onceWatch(newAPI(t, listing("a", "b"), listing("a", "b", "c")).url)

	first, receipt := s.consume(watch, pollkeeper.StartOptions{})
	assert.Equal(t, []string{"a", "b"}, keysOf(first))
	assert.Zero(t, receipt.Feed.Pending)

	second, receipt := s.consume(watch, pollkeeper.StartOptions{})
	assert.Equal(t, []string{"c"}, keysOf(second))
	assert.Equal(t, 2, receipt.Feed.Duplicates)
	s.replayRuns(s.queue)
}

func TestAFreshStartSendsEverythingUnderNewIDs(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	watch := onceWatch(newAPI(t, listing("a", "b")).url)

	first, _ := s.consume(watch, pollkeeper.StartOptions{})
	second, _ := s.consume(watch, pollkeeper.StartOptions{Fresh: true})

	events, ids := append(first, second...), map[string]bool{}
	for _, event := range events {
		ids[event.ID] = true
	}
	assert.Equal(t, []string{"a", "b", "a", "b"}, keysOf(events))
	assert.Len(t, ids, 4)
}

func TestTheNextStartOfATerminatedWatchGoesOn(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	url := newAPI(t, listing("a", "b"), listing("a", "b", "c")).url
	idle := listWatch(url)
	idle.ID, idle.Endpoint = s.queue, idleWait(url).Endpoint
	id := s.start(idle)
	s.until(id, observed)
	before, err := s.Inbox(s.ctx, id)
	require.NoError(t, err)
	require.Len(t, before, 2)
	require.NoError(t, s.Ack(s.ctx, id, before[0].ID))
	require.NoError(t, shared.temporal.TerminateWorkflow(s.ctx, id, "", "by an operator"))

	after, _ := s.consume(onceWatch(url), pollkeeper.StartOptions{})

	require.Equal(t, []string{"b", "c"}, keysOf(after))
	assert.Equal(t, before[1], after[0], "an event that was not acknowledged comes again as it was")
}

func TestAChangedKeyIsRefusedUnlessTheStartIsFresh(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	feed := newAPI(t, body(`{"items": [{"id": 1, "name": "one"}]}`))
	watch := onceWatch(feed.url)
	s.consume(watch, pollkeeper.StartOptions{})

	watch.ID, watch.Key = s.queue, ".name"
	_, err := s.Start(s.ctx, watch, pollkeeper.StartOptions{})
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	assert.Regexp(t, `key.*--fresh`, err.Error())
	assert.Equal(t, 1, feed.requests())

	events, _ := s.consume(watch, pollkeeper.StartOptions{Fresh: true})
	assert.Equal(t, []string{"one"}, keysOf(events))
}

// bulkyFeed lists the keys from 0 up. Its items do not compress, so each page fills the inbox and history grows fast.
func bulkyFeed(pages, perPage int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if page+1 < pages {
			w.Header().Set("Link", fmt.Sprintf(`<?page=%d>; rel="next"`, page+1))
		}
		items := make([]map[string]any, perPage)
		for i := range items {
			noise := make([]byte, (300<<10)/perPage)
			_, _ = rand.Read(noise) // never fails
			items[i] = map[string]any{"id": page*perPage + i, "noise": noise}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"items": items})
	}
}

func TestAcknowledgementsHoldAcrossContinueAsNew(t *testing.T) {
	t.Parallel()
	const pages, perPage = 14, 100
	s := newStage(t).withWorker(pollkeeper.Config{})
	feed := newAPI(t, bulkyFeed(pages, perPage))
	watch := onceWatch(feed.url)

	events, receipt := s.consume(watch, pollkeeper.StartOptions{})

	started := s.history(s.queue)[0].GetWorkflowExecutionStartedEventAttributes()
	require.NotEmpty(t, started.ContinuedExecutionRunId, "the watch continued as new")
	require.Len(t, events, pages*perPage)
	for i, event := range events {
		require.Equal(t, strconv.Itoa(i), event.Key)
	}
	assert.Equal(t, pages*perPage, receipt.Feed.Delivered)
	assert.Zero(t, receipt.Feed.Pending)
	assert.Equal(t, pages, feed.requests())
	s.replayRuns(s.queue)
}
