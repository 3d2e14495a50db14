package shift

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// recallGrace lets a request in flight finish when a shift is told to stop.
	recallGrace = time.Second
	// callTimeout bounds one call to Temporal.
	callTimeout = 10 * time.Second
)

// shiftID names a shift. Each run of a workflow numbers its shifts afresh.
type shiftID struct {
	run  workflow.Execution
	name string
}

// shift is one Shift activity, which has returned its slot and goes on in a goroutine.
type shift struct {
	shiftID
	activity client.CompleteActivityOptions
	temporal client.Client
	lease    *lease
	try      TryFunc

	// waiting ends when the shift is told to stop, and requests a little later.
	waiting, requests context.Context
	stop              context.CancelFunc
	made              int
	progress          atomic.Pointer[wire.Progress]
}

// TryFunc makes a poller's next request once. Now tells the time.
type TryFunc func(ctx context.Context, p run.Poller, spend *meter.Meter, now func() time.Time) run.Reply

func (s *shift) Now() time.Time { return s.lease.now() }

func (s *shift) Await(until time.Time) (time.Time, bool) {
	if s.made++; s.made%meter.ShiftCheckEvery == 0 && !s.isWanted() {
		s.stop()
	}
	return s.lease.await(s.waiting, until)
}

func (s *shift) Try(p run.Poller, spend *meter.Meter) run.Reply {
	return s.try(s.requests, p, spend, s.Now)
}

func (s *shift) Report(progress wire.Progress) { s.progress.Store(&progress) }

func (s *shift) isWanted() bool {
	ctx, cancel := context.WithTimeout(s.waiting, callTimeout)
	defer cancel()
	return !isOver(s.temporal.RecordActivityHeartbeat(ctx, s.activity.TaskToken))
}

// poll runs the shift's loop. Ctx gives requests its values.
func (s *shift) poll(ctx context.Context, in *wire.ShiftInput) (result *wire.ShiftResult) {
	defer func() {
		if cause := recover(); cause != nil { // in an activity the SDK would keep this from ending the host's process
			result = s.failed(cause)
		}
	}()
	var abort context.CancelFunc
	s.requests, abort = context.WithCancel(ctx)
	defer abort()
	defer context.AfterFunc(s.waiting, func() { time.AfterFunc(recallGrace, abort) })()
	return Poll(in, s)
}

// failed returns the result of a shift that has stopped, but cannot say what it spent.
func (s *shift) failed(cause any) *wire.ShiftResult {
	return &wire.ShiftResult{LostAt: s.Now(), Failure: text.Clip(fmt.Sprint(cause), 300)}
}

// complete gives Temporal the shift's result, and tries again until that is taken or cannot be.
func (s *shift) complete(ctx context.Context, result *wire.ShiftResult, giveUp <-chan struct{}) error {
	options := s.activity
	for {
		options.Result = result
		calling, cancel := context.WithTimeout(ctx, callTimeout)
		err := s.temporal.CompleteActivityWithOptions(calling, options)
		if cancel(); err == nil || isOver(err) {
			return nil
		}
		if _, refused := errors.AsType[*serviceerror.InvalidArgument](err); refused {
			result = s.failed(err) // as when it is too large: the run must still hear that the shift is over
		}
		select {
		case <-time.After(time.Second):
		case <-giveUp:
			return err
		}
	}
}
