package pollkeepertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// WatchStub stands in for some watches. [Recorder.Watch] makes one.
type WatchStub struct {
	events  []spec.Event
	receipt spec.Receipt
	after   time.Duration
}

// Event returns the event of a new item. It panics if item does not encode as JSON.
func Event(key string, item any) spec.Event {
	return spec.Event{Key: key, Change: spec.ChangeNew, Item: mustEncode(item)}
}

// Watch stubs the watches that have a name, which is an ID, a URL or "check:NAME". Each gives the events to the
// workflow that subscribes, or starts its deliver.workflow for each. It then ends as satisfied.
// An event's ID, Watch and SeenAt are filled in if they are not set.
func (r *Recorder) Watch(name string, events ...spec.Event) *WatchStub {
	r.watchStubs[name] = &WatchStub{events: events, receipt: Ended(spec.Satisfied, spec.ReasonComplete)}
	return r.watchStubs[name]
}

// Ending makes the watch end with another receipt.
func (s *WatchStub) Ending(receipt spec.Receipt) *WatchStub {
	s.receipt = receipt
	return s
}

// After makes the watch go on for that much skipped time after its last event. It ends as cancelled if it is cancelled first.
func (s *WatchStub) After(duration time.Duration) *WatchStub {
	s.after = duration
	return s
}

// Watches returns the spec of each watch that a stub took, in the order that they were started and as the workflow wrote it.
func (r *Recorder) Watches() []spec.Watch {
	r.mu.Lock()
	defer r.mu.Unlock()
	return specsOf(r.watches)
}

func (r *Recorder) runWatch(ctx workflow.Context, input json.RawMessage, options wire.WatchOptions) (*spec.Receipt, error) {
	c, err := newCall[spec.Watch](ctx, input)
	if err != nil {
		return nil, err
	}
	subscribed := options.Subscriber != wire.Host{}
	if err := wire.CheckSubscribed(&c.spec); subscribed && err != nil {
		return nil, invalid(err)
	}
	stub, err := find(r.watchStubs, spec.KindWatch, workflow.GetInfo(ctx).WorkflowExecution.ID, c.spec.Address())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.watches = insert(r.watches, c)
	r.mu.Unlock()

	ctx, cancel := workflow.WithCancel(ctx)
	if events := stub.eventsOf(ctx); subscribed {
		serve(ctx, events, cancel)
	} else if target := c.spec.Deliver.Target; target.Workflow != "" {
		startEach(ctx, target, events)
	}
	if ctx.Err() != nil || workflow.Sleep(ctx, stub.after) != nil {
		return conclude(ctx, c.spec, cancelled())
	}
	return conclude(ctx, c.spec, stub.receipt)
}

func (s *WatchStub) eventsOf(ctx workflow.Context) []spec.Event {
	run, events := workflow.GetInfo(ctx).WorkflowExecution, slices.Clone(s.events)
	for i := range events {
		e := &events[i]
		e.ID = cmp.Or(e.ID, fmt.Sprintf("%s-%d", wire.Hash(run.RunID), i+1))
		e.Watch, e.SeenAt = cmp.Or(e.Watch, run.ID), cmp.Or(e.SeenAt, workflow.Now(ctx))
	}
	return events
}

// serve returns once the subscriber has read the events, which is when it asks a second time. It goes on listening for a cancel.
func serve(ctx workflow.Context, events []spec.Event, cancel workflow.CancelFunc) {
	requests, read := workflow.GetSignalChannel(ctx, wire.ReadSignal), false
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var request wire.ReadRequest
			switch requests.Receive(ctx, &request); {
			case request.Cancel:
				cancel()
			case len(events) > 0:
				tell(ctx, request.Signal, wire.Reading{Events: events})
				events = nil
			default:
				read = true
			}
		}
	})
	_ = workflow.Await(ctx, func() bool { return read }) // the caller notices a cancel
}

func startEach(ctx workflow.Context, target spec.Target, events []spec.Event) {
	for _, event := range events {
		options := workflow.ChildWorkflowOptions{WorkflowID: event.ID, TaskQueue: target.TaskQueue, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON}
		handler := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), target.Workflow, event)
		_ = handler.GetChildWorkflowExecution().Get(ctx, nil) // as for a real watch, an ID that has been started is skipped
	}
}
