package shift

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// heartbeatEvery leaves time for a second heartbeat within the lease if one is slow.
	heartbeatEvery = 5 * time.Second
	// A new run brings the next heartbeat forward, but it follows the last by this much at least, and by more if the list is long.
	minHeartbeatGap, heartbeatGapPerRun = 20 * time.Millisecond, 50 * time.Microsecond
	// maxListBytes bounds the runs' IDs, so that a heartbeat fits a payload even if they do not compress.
	maxListBytes = 1 << 20
	// maxClockLead is far longer than a task takes to reach a worker.
	maxClockLead = time.Minute
	// A run stays listed for this long past the end of its place, in case a shift for it is on its way.
	placeMargin = wire.ShiftStartTimeout + 15*time.Second
)

// roster is the list of a worker's runs, from the start of its workflow until it is lost, idle or stopped.
type roster struct {
	id, queue string
	createdAt time.Time
	lease     *lease
	// open ends when no shift may go on.
	open  context.Context
	close context.CancelFunc
	// started is closed once the first heartbeat is acknowledged, and finished once the last has been sent.
	started, finished chan struct{}
	hurry             chan struct{}
	abandon           chan struct{} // closed when the worker cannot wait for its shifts any longer

	mu        sync.Mutex
	runs      map[string]*place // by workflow ID
	listBytes int
	list      []byte   // packed; nil after a change
	lapsed    []string // the runs that were given a place, and whose shift never came
	shifts    sync.WaitGroup
}

// place is one run's entry on a roster.
type place struct {
	keepUntil time.Time
	recorded  chan struct{} // closed once Temporal has a heartbeat that lists the run
	shifts    []*shift      // more than one only while that of a terminated run is still stopping
	recalled  shiftID       // may not have begun yet
	unused    bool          // no shift has begun since the place was last given
}

func newRoster(id, queue string, now time.Time) *roster {
	r := &roster{
		id: id, queue: queue, createdAt: now, lease: newLease(now), runs: map[string]*place{},
		started: make(chan struct{}), finished: make(chan struct{}), hurry: make(chan struct{}, 1), abandon: make(chan struct{}),
	}
	r.open, r.close = context.WithCancel(context.Background())
	return r
}

// reserve lists a run, or keeps it listed. It returns the place to tell the run of, and a channel
// that is closed once that is safe. The place is nil if the roster is closed or full.
func (r *roster) reserve(id string) (*wire.Place, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.runs[id]
	if r.open.Err() != nil || p == nil && r.listBytes+len(id) > maxListBytes {
		return nil, nil
	}
	if p == nil {
		p = &place{recorded: make(chan struct{})}
		r.runs[id], r.listBytes, r.list = p, r.listBytes+len(id), nil
		r.wake()
	}
	until := r.lease.now().Add(wire.PlaceTime)
	p.keepUntil, p.unused = until.Add(placeMargin), true
	return &wire.Place{Roster: r.id, Queue: r.queue, Until: until}, p.recorded
}

// wake brings the next heartbeat forward.
func (r *roster) wake() {
	select {
	case r.hurry <- struct{}{}:
	default:
	}
}

// admit adds a shift to its run's place, and reports whether it may begin.
func (r *roster) admit(s *shift) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.runs[s.run.ID]
	if p == nil || r.open.Err() != nil {
		return false
	}
	if p.shifts, p.unused = append(p.shifts, s), false; p.recalled == s.shiftID {
		s.stop()
	}
	r.shifts.Add(1)
	return true
}

// release takes a shift off its place, once Temporal has its result.
func (r *roster) release(s *shift) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.runs[s.run.ID]
	p.shifts = slices.DeleteFunc(p.shifts, func(other *shift) bool { return other == s })
	if r.shifts.Done(); r.open.Err() != nil {
		r.wake()
	}
}

// recall stops a shift, also if it has yet to begin. It reports true if that is so, and the shift will therefore spend nothing.
func (r *roster) recall(id shiftID) (notBegun bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.runs[id.run.ID]
	if p == nil {
		return false
	}
	p.recalled = id
	for _, s := range p.shifts {
		if s.shiftID == id {
			s.stop()
			return false
		}
	}
	return r.open.Err() == nil // on a closed roster it may have ended without being able to report
}

// follow sets the lease's clock by the time at which Temporal started an activity. That clock never goes back, so if
// it has leapt ahead the roster closes, and the next starts with a true one.
func (r *roster) follow(server time.Time) {
	if r.lease.catchUp(server); r.lease.now().Sub(server) > maxClockLead {
		r.close()
	}
}

// shiftOf returns the shift of one run of a workflow, or nil.
func (r *roster) shiftOf(run workflow.Execution) *shift {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.runs[run.ID]; p != nil {
		for _, s := range slices.Backward(p.shifts) {
			if s.run == run {
				return s
			}
		}
	}
	return nil
}

// snapshot drops the places that have lapsed, and returns the next heartbeat with the places that it is the first to list.
func (r *roster) snapshot() (heartbeat wire.RosterHeartbeat, unrecorded []*place, runs int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.lease.now()
	for id, p := range r.runs {
		if len(p.shifts) == 0 && (now.After(p.keepUntil) || r.open.Err() != nil) {
			delete(r.runs, id)
			if r.listBytes, r.list = r.listBytes-len(id), nil; p.unused {
				r.lapsed = append(r.lapsed, id)
			}
		} else if !isClosed(p.recorded) {
			unrecorded = append(unrecorded, p)
		}
	}
	if len(r.runs) == 0 {
		r.close() // under the lock, so that no run joins a roster that is ending
	}
	if r.list == nil {
		r.list = wire.PackRuns(slices.Sorted(maps.Keys(r.runs)))
	}
	return wire.RosterHeartbeat{At: now, Runs: r.list}, unrecorded, len(r.runs)
}

// keep heartbeats until no run is left, the roster is lost, or the worker gives up on its shifts.
// It returns the runs whose shifts have not reported.
func (r *roster) keep(ctx context.Context, send func(context.Context, wire.RosterHeartbeat) error) wire.RosterHeartbeat {
	defer close(r.finished)
	for inDoubt := false; ; {
		heartbeat, unrecorded, runs := r.snapshot()
		if runs == 0 || ctx.Err() != nil || isClosed(r.abandon) {
			r.close()
			heartbeat.At = r.lease.now() // no request begins after the close
			return heartbeat
		}
		sending, cancel := context.WithTimeout(ctx, heartbeatEvery)
		err := send(sending, heartbeat)
		next := heartbeatEvery
		switch cancel(); {
		case err == nil && inDoubt: // the one that failed may yet have overwritten this one, so send another
			inDoubt, next = false, 0
		case err == nil:
			r.lease.renew(heartbeat.At)
			for _, p := range unrecorded {
				close(p.recorded)
			}
			if !isClosed(r.started) {
				close(r.started)
			}
		case isOver(err):
			r.close()
		default:
			inDoubt, next = true, time.Second
		}
		time.Sleep(minHeartbeatGap + time.Duration(runs)*heartbeatGapPerRun)
		select {
		case <-time.After(heartbeat.At.Add(next).Sub(r.lease.now())):
		case <-r.hurry:
		case <-r.abandon:
		case <-ctx.Done():
		}
	}
}

// drain closes the roster, and reports whether every shift has reported within the time.
func (r *roster) drain(within time.Duration) bool {
	r.mu.Lock()
	r.close() // under the lock, so that no shift is admitted after the wait has begun
	r.mu.Unlock()
	drained := make(chan struct{})
	go func() {
		r.shifts.Wait()
		close(drained)
	}()
	select {
	case <-drained:
		return true
	case <-time.After(within):
		return false
	}
}

// isOver reports whether an activity's heartbeat or result was refused because nobody wants the activity any more.
func isOver(err error) bool {
	_, gone := errors.AsType[*serviceerror.NotFound](err)
	return gone || temporal.IsCanceledError(err) || errors.Is(err, activity.ErrActivityPaused) || errors.Is(err, activity.ErrActivityReset)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
