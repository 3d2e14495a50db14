package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func ordersWatch(url string) spec.Watch {
	return spec.Watch{
		Meta:     spec.Meta{ID: "orders"},
		Endpoint: spec.Endpoint{URL: url},
		Items:    ".items",
		Updated:  ".updated_at",
		Page:     spec.Page{Style: spec.PageCursor, Next: ".next", Param: "cursor"},
		Deliver:  spec.Deliver{Target: spec.Target{Sink: sinkName}},
	}
}

// cost is what the plain loop took.
type cost struct{ wall, cpu time.Duration }

// baseline serves a feed, runs the plain loop on it, and checks its copy. The caller closes the feed.
func (b bench) baseline(pages int) (feed *httptest.Server, size int, took cost, err error) {
	handler, size, err := writeFeed(b.dir, pages, nil)
	if err != nil {
		return nil, 0, took, err
	}
	feed, copied := httptest.NewServer(handler), b.path("plain.ndjson")
	began, plain := time.Now(), rig.Self("plain", feed.URL, copied)
	if err = plain.Run(); err == nil {
		took = cost{time.Since(began), cpuOf(plain)}
		err = errors.Join(checkCopy(copied, pages, bareItem), os.Remove(copied))
	}
	if err != nil {
		feed.Close()
		return nil, 0, took, fmt.Errorf("the plain loop: %w", err)
	}
	return feed, size, took, nil
}

// backfill copies a feed both ways, checks both copies, and prints what each cost.
func (b bench) backfill(ctx context.Context, items int) error {
	pages := items / pageSize
	feed, size, plain, err := b.baseline(pages)
	if err != nil {
		return err
	}
	defer feed.Close()
	var wall time.Duration
	r, err := b.withSetup(ctx, func(r setup) error {
		watch := ordersWatch(feed.URL)
		watch.Once = true
		began := time.Now()
		_, err := r.run(ctx, watch, pollkeeper.StartOptions{}, spec.ReasonComplete, items)
		wall = time.Since(began)
		return err
	})
	if err != nil {
		return err
	}
	if err := checkCopy(b.path("events.ndjson"), pages, eventItem); err != nil {
		return err
	}
	cpu := cpuOf(r.worker) + cpuOf(r.engine)
	fmt.Printf("%d items of %d bytes, no store\n", items, size/items)
	fmt.Printf("  plain loop  wall %6.2fs  CPU %6.2fs\n", plain.wall.Seconds(), plain.cpu.Seconds())
	fmt.Printf("  watch       wall %6.2fs  CPU %6.2fs (worker %.2fs, engine %.2fs)\n", wall.Seconds(), cpu.Seconds(), cpuOf(r.worker).Seconds(), cpuOf(r.engine).Seconds())
	fmt.Printf("  ratio       wall %6.1fx  CPU %6.1fx\n", wall.Seconds()/plain.wall.Seconds(), cpu.Seconds()/plain.cpu.Seconds())
	fmt.Printf("  peak memory: worker %d MiB, engine %d MiB\n", peakMiB(r.worker), peakMiB(r.engine))
	return nil
}

// oneChange polls one page four times, edits an item before the third, and prints what each poll added to history.
func (b bench) oneChange(ctx context.Context) error {
	const polls = 4
	var requests atomic.Int64
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p := makePage(0)
		if edited := &p.Items[pageSize/2]; requests.Add(1) >= 3 {
			edited.Status, edited.UpdatedAt = "returned", edited.UpdatedAt.Add(24*time.Hour)
		}
		_ = json.NewEncoder(w).Encode(p) // a failure shows in the watch's count of events
	}))
	defer feed.Close()

	_, err := b.withSetup(ctx, func(r setup) error {
		watch := ordersWatch(feed.URL)
		watch.Poll.Every, watch.Budget.Polls = spec.Duration(time.Second), polls
		if _, err := r.run(ctx, watch, pollkeeper.StartOptions{}, spec.ReasonPolls, pageSize+1); err != nil {
			return err
		}
		sizes, err := r.historyByPoll(ctx, watch.ID)
		if err != nil || len(sizes) != polls {
			return errors.Join(fmt.Errorf("history has %d polls, not %d", len(sizes), polls), err)
		}
		fmt.Printf("history bytes for one poll of a %d-item page, with its delivery\n", pageSize)
		fmt.Printf("  all new %d, none changed %d, one changed %d\n", sizes[0], sizes[1], sizes[2])
		return nil
	})
	return err
}

// historyByPoll returns the bytes of history for each poll, counted from when it is scheduled until the next one is.
func (r setup) historyByPoll(ctx context.Context, id string) (sizes []int, err error) {
	for events := r.temporal.GetWorkflowHistory(ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return nil, err
		}
		if event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName() == wire.PollActivity {
			sizes = append(sizes, 0)
		}
		if len(sizes) > 0 {
			sizes[len(sizes)-1] += event.Size()
		}
	}
	return sizes, nil
}
