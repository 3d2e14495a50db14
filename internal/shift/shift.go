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
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// recallGrace lets a request in flight finish when a shift is told to stop.
	recallGrace = time.Second
	// checkEvery is how many requests a shift makes between asking whether its run still wants it.
	// That finds a run that was deleted, or any that ended if the worker cannot list workflows.
	checkEvery = 500
	// callTimeout bounds one call to Temporal.
	callTimeout = 10 * time.Second
)

// shift is one Shift activity, which has returned its slot and goes on in a goroutine.
type shift struct {
	name     string
	run      workflow.Execution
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
	if s.made++; s.made%checkEvery == 0 && !s.isWanted() {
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
func (s *shift) poll(ctx context.Context, in wire.ShiftInput) (result wire.ShiftResult, err error) {
	defer func() {
		if cause := recover(); cause != nil { // in an activity the SDK would keep this from ending the host's process
			err = fmt.Errorf("the shift panicked: %v", cause)
		}
	}()
	var abort context.CancelFunc
	s.requests, abort = context.WithCancel(ctx)
	defer abort()
	defer context.AfterFunc(s.waiting, func() { time.AfterFunc(recallGrace, abort) })()
	return Poll(in, s), nil
}

// complete gives Temporal the shift's result, and tries again until that is taken or cannot be.
func (s *shift) complete(ctx context.Context, result wire.ShiftResult, failure error, giveUp <-chan struct{}) error {
	options := s.activity
	options.Result, options.Err = result, failure
	for {
		calling, cancel := context.WithTimeout(ctx, callTimeout)
		err := s.temporal.CompleteActivityWithOptions(calling, options)
		if cancel(); err == nil || isOver(err) {
			return nil
		}
		if _, refused := errors.AsType[*serviceerror.InvalidArgument](err); refused && options.Err == nil {
			options.Result, options.Err = nil, err // as when it is too large: the run must still hear that the shift is over
		}
		select {
		case <-time.After(time.Second):
		case <-giveUp:
			return err
		}
	}
}
