package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// changedItems is how many items are edited between two runs, and how many are deleted.
const changedItems = 10

// mirror copies a feed with a store, changes the feed, runs again, and prints what each run cost.
func (b bench) mirror(ctx context.Context, items int) error {
	pages := items / pageSize
	feed, size, plain, err := b.baseline(pages)
	if err != nil {
		return err
	}
	defer feed.Close()
	fmt.Printf("%d items of %d bytes, store: %s\n  plain loop  wall %6.2fs  CPU %6.2fs\n", items, size/items, b.store, plain.wall.Seconds(), plain.cpu.Seconds())

	watch := ordersWatch(feed.URL)
	watch.Once, watch.Store, watch.Changes = true, true, []spec.Change{spec.ChangeNew, spec.ChangeUpdated, spec.ChangeDeleted}
	r, err := b.withSetup(ctx, func(r setup) error {
		// Each run of the benchmark needs a watch of its own in a Postgres that outlasts it.
		if err := r.timeRun(ctx, "first run ", watch, pollkeeper.StartOptions{Fresh: true}, items, 1, plain.wall); err != nil {
			return err
		}
		events := b.path("events.ndjson")
		if err := errors.Join(checkCopy(events, pages, eventItem), os.Remove(events)); err != nil {
			return err
		}
		want := map[string]spec.Change{}
		if _, _, err := writeFeed(b.dir, pages, changeSome(items, want)); err != nil {
			return err
		}
		if err := r.timeRun(ctx, "second run", watch, pollkeeper.StartOptions{}, 2*changedItems, 2, plain.wall); err != nil {
			return err
		}
		return checkChanges(events, want)
	})
	if err == nil {
		fmt.Printf("  both runs: worker CPU %.2fs, engine CPU %.2fs; peak memory: worker %d MiB, engine %d MiB\n",
			cpuOf(r.worker).Seconds(), cpuOf(r.engine).Seconds(), peakMiB(r.worker), peakMiB(r.engine))
	}
	return err
}

// timeRun runs a watch that must deliver so many events in so many walks, and prints a line.
func (r setup) timeRun(ctx context.Context, name string, watch spec.Watch, options pollkeeper.StartOptions, events, walks int, plain time.Duration) error {
	began := time.Now()
	receipt, err := r.run(ctx, watch, options, spec.ReasonComplete, events)
	wall := time.Since(began)
	if err != nil || receipt.Spent.Polls != walks {
		return errors.Join(fmt.Errorf("%s made %d walks, and should make %d", name, receipt.Spent.Polls, walks), err)
	}
	history, err := r.historySize(ctx, watch.ID)
	fmt.Printf("  %s  wall %6.2fs  walks %d  each %4.1fx the loop  events %d  history %d kB\n",
		name, wall.Seconds(), walks, wall.Seconds()/float64(walks)/plain.Seconds(), events, history/1000)
	return err
}

// historySize returns the bytes of history of an ID's last run, and of those that it continued from.
func (r setup) historySize(ctx context.Context, id string) (size int, _ error) {
	for run, more := "", true; more; more = run != "" {
		events := r.temporal.GetWorkflowHistory(ctx, id, run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for run = ""; events.HasNext(); {
			event, err := events.Next()
			if err != nil {
				return 0, err
			}
			size, run = size+event.Size(), cmp.Or(run, event.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId())
		}
	}
	return size, nil
}

// changeSome returns an edit for writeFeed that spreads the changes over the feed, and notes each in changes.
func changeSome(items int, changes map[string]spec.Change) func(int, *order) bool {
	return func(index int, item *order) (keep bool) {
		switch every := items / changedItems; index % every {
		case 0:
			changes[item.ID] = spec.ChangeDeleted
			return false
		case every / 2:
			item.Status, item.UpdatedAt, changes[item.ID] = "returned", item.UpdatedAt.Add(time.Hour), spec.ChangeUpdated
		}
		return true
	}
}

func checkChanges(path string, want map[string]spec.Change) error {
	data, err := os.ReadFile(path)
	got := map[string]spec.Change{}
	for line := range bytes.Lines(data) {
		var event spec.Event
		err = errors.Join(err, json.Unmarshal(line, &event))
		got[event.Key] = event.Change
	}
	if err == nil && !maps.Equal(got, want) {
		err = fmt.Errorf("the second run sent %v, and should send %v", got, want)
	}
	return err
}
