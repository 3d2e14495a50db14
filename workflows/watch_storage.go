package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// storage is where a watch keeps its place, keys and events: in its own history (inHistory), or in the worker's
// store (inStore). A run has one for its whole length, so a watch moves into the store by continuing as new.
type storage interface {
	// serve registers the messages that only this storage takes. keep then runs beside the watch, until its run closes.
	serve(workflow.Context) error
	keep(workflow.Context)

	queue() feed.Queue
	// awaited returns the number of the last event that a target must take before polling goes on.
	awaited() int64
	walking() bool
	// unexpanded returns how many listed items wait to be fetched.
	unexpanded() int
	// current reports whether queue counts every event. After a lost activity a store may have more.
	current() bool
	// unavailable says why the storage can take no page, push or acknowledgement for now, or "".
	unavailable() string
	// failure says why the storage has failed, if it has and does not work again yet.
	failure() string
	problems() []problem

	// poll makes the next request, or the next few. step records a reply, and lost hears that one will never come.
	poll(workflow.Context)
	step(workflow.Context, run.Reply) run.Result
	lost()
	// push admits items, or returns the error for their sender.
	push(workflow.Context, json.RawMessage) (spec.Pushed, error)
	// adapt follows a change of spec. No request is in flight.
	adapt(ctx workflow.Context, before *spec.Watch)

	// flush makes pending the events that were buffered so that they could go out oldest first.
	flush()
	// deliver offers the oldest events to a target, and takes out those that it accepts. With bulk, the target ignores repeats.
	deliver(ctx workflow.Context, to wire.DeliverInput, bulk bool) wire.SendResult
	// readable returns the oldest pending events, for a query.
	readable() (inbox.Inbox, error)
	checkAck(event string) error
	ack(ctx workflow.Context, event string) error
	// skip drops one event that checkAck knows, and reports whether it was pending.
	skip(ctx workflow.Context, event string) (bool, error)

	// close returns the checkpoint that the run leaves, and checkpoint the one that it would leave now.
	close(workflow.Context) string
	checkpoint() string
}
