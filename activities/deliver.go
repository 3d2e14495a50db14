package activities

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxRefusalBytes = 500
	maxKeyBytes     = 200
	// sendFor is how long one activity starts workflows before it reports how far it got.
	sendFor = 30 * time.Second
)

// deliver offers events to a target once. A failure is a result and not an error, because the workflow decides when to try again.
func (a *activities) deliver(ctx context.Context, in wire.DeliverInput) (wire.SendResult, error) {
	ctx, heartbeat := keepAlive(ctx, wire.Progress{})
	defer heartbeat.stop()

	if in.Store != nil {
		result, err := a.deliverStored(ctx, in)
		if err != nil && ctx.Err() == nil {
			result.StoreFailure = storeFailure(err)
		}
		return result, nil
	}
	events, err := in.Events.Events(activity.GetInfo(ctx).WorkflowExecution.ID, 0)
	switch {
	case err != nil:
		return refusal("the events cannot be unpacked: %v", err), nil
	case len(events) == 0:
		return wire.SendResult{}, nil
	}
	return a.offer(ctx, in, events), nil
}

// offer gives a target the first batch of some events, or all of them if it ignores repeats.
func (a *activities) offer(ctx context.Context, in wire.DeliverInput, events []spec.Event) (result wire.SendResult) {
	switch {
	case in.Aside != nil:
		return a.setAside(ctx, in, events[0])
	case in.Fetch:
		result = fetched(firstBatch(events, in.Batch))
	case in.Target.Workflow != "":
		result = startWorkflows(ctx, activity.GetClient(ctx), in.Target, activity.GetInfo(ctx).TaskQueue, events)
	case in.Target.Sink != "":
		result = a.sinkEvents(ctx, in, events[0].Watch, events)
	case in.Body != "":
		result = a.postEach(ctx, in, firstBatch(events, in.Batch))
	default:
		result = a.postEvents(ctx, in, firstBatch(events, in.Batch))
	}
	if result.Refusal != "" {
		next := events[result.Delivered]
		result.Refused.Event, result.Refused.Key = next.ID, text.Clip(next.Key, maxKeyBytes)
	}
	return result
}

func (a *activities) setAside(ctx context.Context, in wire.DeliverInput, oldest spec.Event) wire.SendResult {
	if oldest.ID != in.Aside.Event { // it was skipped, or a replay has put others before it
		return wire.SendResult{}
	}
	oldest.Rejected = in.Aside.Reason
	return a.sinkEvents(ctx, in, oldest.Watch, []spec.Event{oldest})
}

func (a *activities) sinkEvents(ctx context.Context, in wire.DeliverInput, watch string, events []spec.Event) wire.SendResult {
	target, err := a.sink(in.Target.Sink)
	if err != nil {
		return refusal("%v", err)
	}
	if !target.IgnoresRepeats() {
		events = firstBatch(events, in.Batch)
	}
	if err := target.Deliver(ctx, watch, events); err != nil {
		result := refusal("sink %q: %v", in.Target.Sink, err)
		if errors.Is(err, sink.ErrRejected) {
			result.Refused.Rejected = len(events)
		}
		return result
	}
	return wire.SendResult{Delivered: len(events), Idempotent: target.IgnoresRepeats()}
}

func (a *activities) sink(name string) (sink.Sink, error) {
	sinks := a.sinks()
	if found, ok := sinks[name]; ok {
		return found, nil
	}
	if nearest := document.Nearest(name, slices.Collect(maps.Keys(sinks))); nearest != "" {
		return nil, fmt.Errorf("the worker's config has no sink %q; did you mean %q?", name, nearest)
	}
	return nil, fmt.Errorf("the worker's config has no sink %q", name)
}

func firstBatch(events []spec.Event, size int) []spec.Event {
	return slices.Clip(events[:min(len(events), max(size, 1))])
}

func refusal(format string, args ...any) wire.SendResult {
	return wire.SendResult{Refusal: text.Clip(weburl.Scrub(fmt.Sprintf(format, args...)), maxRefusalBytes)}
}
