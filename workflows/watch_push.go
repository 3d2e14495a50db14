package workflows

import (
	"bytes"
	"encoding/json"
	"errors"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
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
		return ended("the watch is ending, and takes no more items")
	case w.full || w.pushRefused:
		return busy("the inbox is full")
	}
	return w.checkStorage()
}

func (w *watcher) push(ctx workflow.Context, input json.RawMessage) (spec.Pushed, error) {
	w.release.reached(ctx) // so that no older worker judges these items again
	pushed, err := w.storage.push(ctx, input)
	if pushed.Events > 0 {
		w.LastEventAt = now(ctx)
	}
	return pushed, err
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
