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
func Poll(in *wire.ShiftInput, w Worker) *wire.ShiftResult {
	l := &loop{worker: w, in: in}
	onOwnStack(l.begin)
	for l.result == nil {
		now, ready := w.Await(l.due)
		onOwnStack(func() {
			if ready {
				l.request(now)
			} else {
				l.end()
			}
		})
	}
	return l.result
}

// onOwnStack calls f in a goroutine and waits for it. A request grows a stack to tens
// of kilobytes, which thousands of sleeping shifts would otherwise keep.
func onOwnStack(f func()) {
	panicked := make(chan any)
	go func() {
		defer func() { panicked <- recover() }()
		f()
	}()
	if cause := <-panicked; cause != nil {
		panic(cause)
	}
}

// loop is the state of a shift between its requests.
type loop struct {
	worker   Worker
	in       *wire.ShiftInput
	poller   run.Poller
	spend    meter.Meter
	progress []byte // the job's, when the shift began
	until    time.Time

	due    time.Time         // of the next request
	result *wire.ShiftResult // set once the shift is over
}

func (l *loop) begin() {
	l.poller, l.spend, l.until = l.in.Poller(), l.in.Meter, l.in.Until
	last, _ := l.poller.Observe()
	l.progress = last.Progress
	l.schedule()
}

func (l *loop) end() { l.result = &wire.ShiftResult{State: l.poller.State(), Meter: l.spend} }

// schedule reports the counts, and sets the time of the next request or ends the shift.
func (l *loop) schedule() {
	now := l.worker.Now()
	due, ending := l.spend.Next(l.poller.Kind(), l.poller.Endpoint(), now)
	counts := wire.Progress{Spent: l.spend.Spent(now), NextPollAt: due, Held: l.spend.Held(now), Timing: l.spend.Times(now)}
	if counts.Last, counts.Feed = l.poller.Observe(); !bytes.Equal(counts.Last.Progress, l.progress) {
		l.until = times.Earliest(l.until, now.Add(progressDelay))
		if l.in.Followed {
			l.until = now
		}
	}
	l.worker.Report(counts)
	if l.due = times.Latest(due, now); ending != nil || !l.due.Before(l.until) || !l.in.Covers(&l.in.Meter, &l.spend, l.due) {
		l.end()
	}
}

// request makes one request. A reply that is not quiet ends the shift, with the state from before it.
func (l *loop) request(now time.Time) {
	l.poller.Next(&l.spend, now)
	reply := l.worker.Try(l.poller, &l.spend)
	before := wire.ShiftResult{State: l.poller.State(), Meter: l.spend, Reply: &reply}
	if reply.Result == meter.Deferred && reply.Unsent && !reply.Outage && reply.Pause == 0 { // it only waits for the origin's rate
		l.spend.Record(l.poller.Endpoint(), reply.Attempt, l.worker.Now())
	} else if !l.poller.Step(&l.spend, reply, l.worker.Now()).Quiet {
		l.result = new(before)
		return
	}
	l.schedule()
}
