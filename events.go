package pollkeeper

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Events yields, in order, the events that a watch's store keeps and that were seen since a time: those that are pending, and those
// that were delivered within the spec's retain. It reads through a worker, also when the watch has ended, and stops after an error.
func (c *Client) Events(ctx context.Context, id string, since time.Time) iter.Seq2[spec.Event, error] {
	return func(yield func(spec.Event, error) bool) {
		found, err := c.describeStored(ctx, id)
		if err != nil {
			yield(spec.Event{}, err)
			return
		}
		for events, err := range c.batches(ctx, found, wire.EventsRequest{Kept: true, Since: since}) {
			if err != nil {
				yield(spec.Event{}, err)
				return
			}
			for _, event := range events {
				if !event.SeenAt.Before(since) && !yield(event, nil) {
					return
				}
			}
		}
	}
}

// Replay hands a running watch's kept events on again, from the first that was seen since a time, and returns how many they are.
// They keep their IDs, so it gives [ErrInvalid] for a target that drops repeats: a workflow or a file.
func (c *Client) Replay(ctx context.Context, id string, since time.Time) (events int, err error) {
	if _, err := c.describeStored(ctx, id); err != nil {
		return 0, err
	}
	return update[int](ctx, c, id, wire.ReplayUpdate, wire.ReplayInput{Since: times.Latest(since, time.Unix(0, 0))})
}

// Forget removes a watch's place, keys and events from the store, pending events too. The next run of its ID starts from nothing.
// It waits for a worker. A watch that is running gives [ErrConflict], and one that the store does not have gives [ErrNotFound].
func (c *Client) Forget(ctx context.Context, id string) error {
	if err := c.checkForget(ctx, id); err != nil {
		return err
	}
	run, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: c.taskQueue, WorkflowExecutionErrorWhenAlreadyStarted: true}, wire.ForgetWorkflow)
	if _, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); running {
		return mark(ErrConflict, "%q is running; cancel it first", id)
	}
	found := false
	if err == nil {
		err = run.Get(ctx, &found)
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return fmt.Errorf("%q is not forgotten: %s", id, failure.Message())
	} else if err == nil && !found {
		return mark(ErrNotFound, "the store has no watch %q", id)
	}
	return err
}

// checkForget refuses what Forget would fail at, because its workflow hides the watch's last receipt and checkpoint even then.
func (c *Client) checkForget(ctx context.Context, id string) error {
	last, err := c.describe(ctx, id)
	switch {
	case errors.Is(err, ErrNotFound): // the store outlasts Temporal's record of a run
		return nil
	case err != nil || last.memo.Running:
		return err
	case !last.memo.Store:
		return mark(ErrInvalid, "%q has no store, so there is nothing to forget; --fresh starts a watch over", id)
	}
	page, err := awaitQuery[wire.EventsPage](ctx, c, last, wire.EventsQuery, wire.EventsRequest{After: math.MaxInt64})
	if err == nil && page.Unavailable == "" && page.Counts.Store == "" {
		return mark(ErrInvalid, "%q never moved into the store, so there is nothing to forget; --fresh starts a watch over", id)
	}
	if err == nil && page.Unavailable != "" {
		err = fmt.Errorf("%q is not forgotten: %s", id, page.Unavailable)
	}
	return err
}

func (c *Client) describeStored(ctx context.Context, id string) (execution, error) {
	found, err := c.describeWatch(ctx, id)
	if err == nil && !found.memo.Store {
		err = mark(ErrInvalid, "%q keeps no delivered events; that needs store: true", id)
	}
	return found, err
}

// queryEvents asks a worker for a page of a store's events. It puts together a batch that is too large for one answer.
func (c *Client) queryEvents(ctx context.Context, id string, request wire.EventsRequest) (wire.EventsPage, error) {
	var begun inbox.Batch
	for {
		request.Offset = len(begun.Records)
		page, err := query[wire.EventsPage](ctx, c, id, wire.EventsQuery, request)
		switch {
		case err != nil:
			return page, err
		case page.Unavailable != "":
			return page, mark(errNoAnswer, "%s", page.Unavailable)
		case request.Offset == 0:
		case len(page.Batches) == 0 || page.Batches[0].First != begun.First: // that batch has been acknowledged or reclaimed meanwhile
			begun = inbox.Batch{}
			continue
		default:
			page.Batches[0].Records = append(begun.Records, page.Batches[0].Records...)
		}
		if !page.Partial {
			return page, nil
		}
		begun = page.Batches[0]
	}
}
