// Package shift polls quiet runs on a worker, outside its activity slots and without writing history.
//
// A worker's shifts share one heartbeat, which lists their runs: its roster. While Temporal acknowledges that
// heartbeat the worker has a lease, and may make requests. If the heartbeat times out, the roster's workflow
// tells each run on the list that its shift is lost, and when the lease ran out.
package shift

import (
	"bytes"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// progressDelay is how long a shift goes on after its job has made progress, so that the workflow hears of it in time.
const progressDelay = 10 * time.Second

// Worker is what the loop of a shift needs from the worker that runs it.
type Worker interface {
	// Now tells the time as the Temporal server does.
	Now() time.Time
	// Await blocks until the time has come and a request may be made. It returns the time then, or false if the shift must end.
	Await(until time.Time) (time.Time, bool)
	// Try makes the poller's next request once.
	Try(run.Poller, *meter.Meter) run.Reply
	// Report publishes the shift's counts, for a status to show.
	Report(wire.Progress)
}

// Poll polls for as long as nothing happens. However it ends, it returns exactly what it spent.
func Poll(in wire.ShiftInput, w Worker) wire.ShiftResult {
	poller, spend, until := in.Poller(), new(in.Meter), in.Until
	e := poller.Endpoint()
	began, _ := poller.Observe()
	for {
		now := w.Now()
		due, ending := spend.Next(poller.Kind(), e, now)
		progress := wire.Progress{Spent: spend.Spent(now), NextPollAt: due, Held: spend.Held(now)}
		if progress.Last, progress.Feed = poller.Observe(); !bytes.Equal(progress.Last.Progress, began.Progress) {
			until = times.Earliest(until, now.Add(progressDelay))
		}
		w.Report(progress)

		due = times.Latest(due, now)
		ready := ending == nil && due.Before(until) && in.Covers(&in.Meter, spend, due)
		if ready {
			now, ready = w.Await(due)
		}
		if !ready {
			return wire.ShiftResult{State: poller.State(), Meter: *spend}
		}

		poller.Next(spend, now)
		reply := w.Try(poller, spend)
		if reply.Result == meter.Deferred && reply.Unsent && !reply.Outage && reply.Pause == 0 { // it only waits for the origin's rate
			spend.Record(e, reply.Attempt, w.Now())
			continue
		}
		before := wire.ShiftResult{State: poller.State(), Meter: *spend, Reply: &reply}
		if !poller.Step(spend, reply, w.Now()).Quiet {
			return before
		}
	}
}
