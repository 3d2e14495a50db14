package pollkeeper

import (
	"context"
	"iter"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	refreshEvery = time.Second
	// leastGap is the shortest time between queries, so that a busy run is not queried after every workflow task.
	leastGap     = 50 * time.Millisecond
	queryTimeout = 3 * time.Second
)

// Follow yields a run's status when it changes, and about once a second. The last status has the receipt. Follow keeps trying while the worker
// or server is down, or the worker is too old for the run. It stops after yielding an error, such as a query that cannot succeed.
func (c *Client) Follow(ctx context.Context, id string) iter.Seq2[spec.Status, error] {
	return func(yield func(spec.Status, error) bool) {
		follower := follower{client: c, id: id}
		for range c.changes(ctx, id) {
			began := time.Now()
			status, err := follower.refresh(ctx)
			if isTransient(err) {
				continue
			}
			if !yield(status, err) || err != nil || status.Receipt != nil {
				return
			}
			if len(status.Members) > 0 { // querying every member loads the server, so leave it as much time for their work
				_ = times.Sleep(ctx, time.Since(began))
			}
		}
		yield(spec.Status{}, ctx.Err())
	}
}

// follower queries a run only when its history has grown, because a query costs a worker's time.
type follower struct {
	client  *Client
	id      string
	queried execution
	status  spec.Status
	members map[string]*follower

	counts    []wire.Progress // of the shift that the run was in when it was queried
	countsDue time.Time       // when to ask again, which is after the next poll
}

func (f *follower) refresh(ctx context.Context) (spec.Status, error) {
	found, err := f.client.describe(ctx, f.id)
	if err != nil {
		return spec.Status{}, err
	}
	if !found.sameAs(f.queried) {
		f.counts, f.countsDue = nil, time.Time{}
	}
	if time.Now().After(f.countsDue) {
		f.countsDue = time.Now().Add(meter.ShiftCountsEvery)
		if counts := f.client.shiftProgress(ctx, found); counts != nil {
			f.counts, f.countsDue = counts, times.Latest(f.countsDue, counts[0].NextPollAt.Add(refreshEvery))
		}
	}
	found.progress = append(found.progress, f.counts...)
	if found.suspended {
		return found.suspendedStatus(f.status), nil
	}
	if !found.sameAs(f.queried) {
		queryCtx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if status, err := query[spec.Status](queryCtx, f.client, f.id, wire.StatusQuery); err == nil {
			f.queried, f.status = found, status
		} else if found.memo.Running {
			return spec.Status{}, f.client.unanswered(ctx, found, err)
		}
	}
	if !found.memo.Running {
		return f.client.finalStatus(ctx, found, f.status)
	}
	// A slow member must not freeze the others.
	membersCtx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	status, err := f.withMembers(membersCtx, found.withProgress(f.status))
	return status, unlessTransient(err)
}

// changes yields at once, then after each of a run's workflow tasks and at least once a second, until ctx ends.
func (c *Client) changes(ctx context.Context, id string) iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		changed := make(chan struct{}, 1)
		go c.tailHistory(ctx, id, changed)
		for ctx.Err() == nil && yield(struct{}{}) {
			_ = times.Sleep(ctx, leastGap)
			select {
			case <-changed:
			case <-time.After(refreshEvery - leastGap):
			case <-ctx.Done():
			}
		}
	}
}

func (c *Client) tailHistory(ctx context.Context, id string, changed chan<- struct{}) {
	for ; ctx.Err() == nil; _ = times.Sleep(ctx, refreshEvery) { // a history ends at each continue-as-new
		for events := c.temporal.GetWorkflowHistory(ctx, id, "", true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			if err != nil {
				break
			}
			if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
				select {
				case changed <- struct{}{}:
				default:
				}
			}
		}
	}
}
