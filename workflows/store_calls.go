package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	storeCallTimeout = time.Minute
	// storeQueryTimeout is short, because a workflow makes no progress while it answers a query.
	storeQueryTimeout = 2500 * time.Millisecond
)

func storeName(ctx workflow.Context) store.Name {
	info := workflow.GetInfo(ctx)
	return store.Name{Namespace: info.Namespace, ID: info.WorkflowExecution.ID}
}

// callStore runs one of the functions below as a local activity, whose input is not written to history. History stores
// their names. Each may run twice, if its workflow task fails. They are local so that a worker that makes no requests can run them.
func callStore(ctx workflow.Context, summary string, result, activity any, args ...any) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx) // the workflow must hear of a transaction that was made
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary: summary, StartToCloseTimeout: storeCallTimeout, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	return workflow.ExecuteLocalActivity(ctx, activity, args...).Get(ctx, result)
}

// stored returns a store's result, and its error in the form that history keeps.
func stored[T any](result T, err error) (T, error) {
	if _, refused := errors.AsType[store.InvalidError](err); refused {
		return result, invalid(err)
	} else if err != nil {
		return result, temporal.NewApplicationErrorWithOptions(text.Clip(err.Error(), 500), "", temporal.ApplicationErrorOptions{
			Category: temporal.ApplicationErrorCategoryBenign, // the workflow logs it
		})
	}
	return result, nil
}

func openWatch(ctx context.Context, s *store.Store, name store.Name, opening store.Opening) (store.Opened, error) {
	return stored(s.Open(ctx, name, opening))
}

func forgetWatch(ctx context.Context, s *store.Store, name store.Name) (bool, error) {
	return stored(s.Forget(ctx, name))
}

// forgetIfStored gives up soon, because its watch needs no store and must not wait for one.
func forgetIfStored(ctx context.Context, s *store.Store, name store.Name) (bool, error) {
	if s == nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeQueryTimeout)
	defer cancel()
	return forgetWatch(ctx, s, name)
}

func reclaimRows(ctx context.Context, s *store.Store) error { return s.Reclaim(ctx) }

func ackEvents(ctx context.Context, rows *store.Watch, ack store.Ack) (store.Acked, error) {
	return stored(rows.Ack(ctx, ack))
}

func skipEvent(ctx context.Context, rows *store.Watch, event string) (store.Skipped, error) {
	return stored(rows.Skip(ctx, event))
}

func replayEvents(ctx context.Context, rows *store.Watch, target spec.Target, since time.Time) (store.Replayed, error) {
	return stored(rows.Replay(ctx, target, since))
}

func storePushed(ctx context.Context, rows *store.Watch, watch spec.Watch, input json.RawMessage, now time.Time) (store.Pushed, error) {
	items, err := readPushed(watch, input)
	if err != nil {
		return store.Pushed{}, invalidf("%s", causeOf(err)) // also if its expressions ran out of time, which is no failure of the store
	}
	return stored(rows.Push(ctx, &watch, items, now))
}

// readEvents is called by a query's handler.
func readEvents(rows *store.Watch, request wire.EventsRequest) wire.EventsPage {
	ctx, cancel := context.WithTimeout(context.Background(), storeQueryTimeout)
	defer cancel()
	page, err := rows.Events(ctx, request)
	if err != nil {
		return wire.EventsPage{Unavailable: "the store cannot be read: " + text.Clip(err.Error(), 500)}
	}
	return page
}
