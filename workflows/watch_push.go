package workflows

import (
	"bytes"
	"encoding/json"
	"errors"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (w *watcher) servePush(ctx workflow.Context) error {
	inOrder := workflow.NewMutex(ctx)
	handle := func(ctx workflow.Context, input json.RawMessage) (spec.Pushed, error) {
		if err := inOrder.Lock(ctx); err != nil {
			return spec.Pushed{}, err
		}
		defer inOrder.Unlock()
		return w.push(ctx, input)
	}
	return message[json.RawMessage, spec.Pushed]{wire.PushUpdate, "Add an item, or an array of items, through the same dedup as polled ones", w.checkPush, handle}.serve(ctx, &w.loop)
}

func (w *watcher) checkPush(input json.RawMessage) error {
	switch {
	case len(input) == 0:
		return invalidf("a push takes an item, or an array of items, as JSON")
	case w.Ending != nil: // not the phase: a run that is closing to continue as new still takes items
		return temporal.NewNonRetryableApplicationError("the watch is ending, and takes no more items", wire.EndedError, nil)
	case w.full || w.pushRefused:
		return busy("the inbox is full")
	}
	return nil
}

func (w *watcher) push(ctx workflow.Context, input json.RawMessage) (spec.Pushed, error) {
	w.release.reached(ctx) // so that no older worker judges these items again
	local := forExpressions(ctx, "read pushed items", meter.MaxOverruns)
	var items feed.Items
	if err := workflow.ExecuteLocalActivity(local, readPushed, w.Spec, input).Get(ctx, &items); temporal.IsTimeoutError(err) {
		return spec.Pushed{}, busy("the worker took too long to read the items")
	} else if err != nil {
		return spec.Pushed{}, invalidf("%s", causeOf(err))
	}
	if !recordDecision(ctx, "push fits", w.feed.Fits(items)) {
		w.pushRefused = true
		w.inboxChanged(ctx)
		return spec.Pushed{}, busy("the inbox is full")
	}
	pushed, err := w.feed.Push(&w.Spec, &w.Stats, items, now(ctx))
	must(err)
	if pushed.Events > 0 {
		w.LastEventAt = now(ctx)
	}
	if pushed.Unordered {
		w.wakeups++ // a running shift has the page cache, so end the shift first
		w.whenIdle(ctx, func(workflow.Context) { w.feed.Recheck(pushed.Earliest) })
	}
	w.warn(ctx, pushed.Warnings...)
	w.inboxChanged(ctx)
	return pushed.Pushed, nil
}

// readPushed is a local activity, because expressions may be slow or read the clock. History stores its name.
func readPushed(watch spec.Watch, input json.RawMessage) (feed.Items, error) {
	items := []json.RawMessage{input}
	if bytes.HasPrefix(bytes.TrimSpace(input), []byte("[")) {
		items = nil
		if err := json.Unmarshal(input, &items); err != nil {
			return feed.Items{}, invalid(err)
		}
	}
	read, err := feed.ReadPushed(&watch, items)
	if err != nil && !errors.Is(err, jq.ErrTime) {
		err = invalid(err)
	}
	return read, err
}
