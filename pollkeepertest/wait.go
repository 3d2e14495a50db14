package pollkeepertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// step is the skipped time between the things that a stub does.
const step = time.Second

// WaitStub stands in for some waits. [Recorder.Wait] makes one.
type WaitStub struct {
	receipts     []spec.Receipt
	observations []spec.Observation
	after        time.Duration

	queued []*call[spec.Wait]
	turns  map[*call[spec.Wait]]turn
	used   int // how many receipts have been given out
}

// turn is the receipt that a wait gets, and how many of the waits that started with it end before it.
type turn struct {
	receipt spec.Receipt
	behind  int
}

func newWaitStub(first spec.Receipt, later []spec.Receipt) *WaitStub {
	return &WaitStub{receipts: append([]spec.Receipt{first}, later...), turns: map[*call[spec.Wait]]turn{}}
}

// Wait stubs the waits that have a name. That is an ID, a URL, the URL of a submit, or "check:NAME".
// For a member of a group it may also be the member's name, or else the group's ID.
//
// With one receipt, a wait ends at once. With several, each wait takes a second of skipped time, and they get the
// receipts in the order that they were started. The last receipt repeats.
//
// A spec that asks for no output when its receipt has one gives pollkeeper.ErrInvalid, and uses up no receipt,
// since a real wait would give none.
func (r *Recorder) Wait(name string, first spec.Receipt, later ...spec.Receipt) *WaitStub {
	r.waitStubs[name] = newWaitStub(first, later)
	return r.waitStubs[name]
}

// Observing makes the wait go through some observations first, a second apart. The receipt's Last is the last, unless it is set.
func (s *WaitStub) Observing(observations ...spec.Observation) *WaitStub {
	s.observations = observations
	return s
}

// After makes the wait go on for that much skipped time before it ends. It ends as cancelled if it is cancelled first.
func (s *WaitStub) After(duration time.Duration) *WaitStub {
	s.after = duration
	return s
}

// Waits returns the spec of each wait that a stub took, in the order that they were started and as the workflow wrote it.
func (r *Recorder) Waits() []spec.Wait {
	r.mu.Lock()
	defer r.mu.Unlock()
	return specsOf(r.waits)
}

func (r *Recorder) runWait(ctx workflow.Context, input json.RawMessage) (*spec.Receipt, error) {
	c, err := newCall[spec.Wait](ctx, input)
	if err != nil {
		return nil, err
	}
	stub, err := find(r.waitStubs, spec.KindWait, namesOf(ctx, c.spec)...)
	if stub = cmp.Or(stub, r.anyWait); stub == nil {
		return nil, err
	}
	r.mu.Lock()
	r.waits, stub.queued = insert(r.waits, c), insert(stub.queued, c)
	r.mu.Unlock()

	if len(stub.receipts) > 1 { // time is skipped only once every wait that has been started has got here
		_ = workflow.Sleep(ctx, step) // play notices a cancel
	}
	r.mu.Lock()
	stub.deal()
	r.mu.Unlock()
	if c.refused != nil {
		return nil, invalid(c.refused)
	}
	return conclude(ctx, c.spec, stub.play(ctx, stub.turns[c]))
}

// namesOf returns what a stub may call a wait, the most exact first.
func namesOf(ctx workflow.Context, wait spec.Wait) []string {
	info := workflow.GetInfo(ctx)
	names := []string{info.WorkflowExecution.ID, wait.Address()}
	if wait.Submit != nil && wait.Submit.URL != wait.Address() {
		names = append(names, wait.Submit.URL)
	}
	if parent := info.ParentWorkflowExecution; parent != nil {
		if member, ok := strings.CutPrefix(info.WorkflowExecution.ID, wire.MemberID(parent.ID, "")); ok {
			names = append(names, member, parent.ID)
		}
	}
	return names
}

// deal gives the queued waits their turns.
func (s *WaitStub) deal() {
	for i, c := range s.queued {
		receipt := s.receipts[min(s.used, len(s.receipts)-1)]
		if len(receipt.Output) > 0 && string(receipt.Output) != "null" && !asksForOutput(c.spec) {
			c.refused = errors.New("output: is not set, so a real wait would not give the output that the stub has")
			continue
		}
		s.turns[c] = turn{receipt, i}
		s.used++
	}
	s.queued = nil
}

func asksForOutput(wait spec.Wait) bool {
	wait, _ = wait.WithPreset() // the spec is valid
	return wait.Output != "" || wait.Result != "" && wait.ResultSink == ""
}

// play goes through the observations, which it reports to a parent that has asked, and returns the receipt.
func (s *WaitStub) play(ctx workflow.Context, t turn) spec.Receipt {
	requests := workflow.GetSignalChannel(ctx, wire.ChangesSignal)
	var request wire.ChangesRequest
	var last *spec.Observation
	for _, observation := range s.observations {
		if workflow.Sleep(ctx, step) != nil {
			break
		}
		observation.At, last = cmp.Or(observation.At, workflow.Now(ctx)), &observation
		if requests.ReceiveAsync(&request) || request.Signal != "" {
			tell(ctx, request.Signal, wire.Change{Observation: last, Left: 1})
		}
	}
	receipt := t.receipt
	if ctx.Err() != nil || workflow.Sleep(ctx, s.after+time.Duration(t.behind)*time.Millisecond) != nil {
		receipt = cancelled()
	}
	requests.ReceiveAsync(nil) // the environment warns of a signal that is not read
	receipt.Last = cmp.Or(receipt.Last, last)
	return receipt
}

func tell[T wire.Change | wire.Reading](ctx workflow.Context, signal string, value T) {
	workflow.SignalExternalWorkflow(ctx, workflow.GetInfo(ctx).ParentWorkflowExecution.ID, "", signal, value)
}
