package activities

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// expand fetches listed items for a watch with no store. Each gets one try, and the workflow decides when to try again.
func (a *activities) expand(ctx context.Context, in wire.ExpandInput) (run.Reply, error) {
	clock := newClock(ctx, in.Now)
	ctx, heartbeat := keepAlive(ctx, wire.Progress{})
	defer heartbeat.stop()
	w := in.Spec.WithDefaults()
	reply, err := a.fetchRound(ctx, &w, in.Round, in.Meter, in.Requests, a.requestMetrics(workerHandler(ctx), w.URL), clock.now)
	logFailure(ctx, &w.Endpoint, in.Meter.Record(&w.Endpoint, reply.Attempt, clock.now()).Failure)
	return reply, err
}

// fetchRound fetches up to so many of a round's items side by side. It begins no more once one has failed, or it is time to report.
func (a *activities) fetchRound(ctx context.Context, w *spec.Watch, round feed.Round, spend meter.Meter, requests int, sent requestMetrics, now func() time.Time) (run.Reply, error) {
	items, err := round.Items()
	if err != nil {
		return run.Reply{}, err
	}
	if spend.Reserved { // the origin's rate has a place for one request
		requests = 1
	}
	items = items[:min(len(items), requests)]
	var (
		mu       sync.Mutex
		attempts []meter.Attempt
		results  []feed.Expanded
		missing  []int64
		size     int
		stop     bool
		fetching sync.WaitGroup
	)
	until := now().Add(reportEvery)
	for range min(round.Concurrency(w), len(items)) {
		fetching.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for len(items) > 0 && !stop {
				item := items[0]
				items = items[1:]
				mu.Unlock()
				attempt, result := a.fetchItem(ctx, w, item, &spend, now)
				mu.Lock()
				sent.count(attempt)
				if attempts = append(attempts, attempt); result != nil {
					results, size = append(results, *result), size+len(result.Record)
				}
				notFound := attempt.Result == meter.Deferred && !attempt.Unsent
				if notFound {
					missing = append(missing, item.Number)
				}
				stop = stop || result == nil && !notFound || attempt.Pause > 0 || round.IsLarge(w, size) || now().After(until)
			}
		})
	}
	fetching.Wait()
	gravest, others := meter.Gravest(attempts)
	return run.Reply{Attempt: gravest, Fetched: &feed.Fetched{Items: round.Fit(w, results), Missing: missing, Others: others}}, nil
}

func (a *activities) fetchItem(ctx context.Context, w *spec.Watch, item feed.Listed, spend *meter.Meter, now func() time.Time) (attempt meter.Attempt, result *feed.Expanded) {
	defer func() {
		if cause := recover(); cause != nil { // outside the activity's own goroutine, a panic would end the host's process
			attempt, result = meter.Attempt{Result: meter.Failed, Cause: fmt.Sprint("it panicked: ", cause)}, nil
		}
		if attempt.Cause != "" {
			attempt.Cause = text.Clip(fmt.Sprintf("expand of the item %q: %s", item.Key(), attempt.Cause), 500)
		}
	}()
	switch url, err := item.URL(w, func(origin string) bool { return a.client.Lists(w.Credential, origin) }); {
	case err != nil:
		return meter.Attempt{Result: meter.Fatal, Unsent: true, Reason: spec.ReasonRefused, Cause: err.Error()}, nil
	case url == "":
		return item.Unfetched(w)
	default:
		expander := &run.Expander{Spec: w, Item: item, URL: url}
		attempt = a.try(ctx, expander, spend, now).Attempt
		return attempt, expander.Result
	}
}
