package shift

import (
	"context"
	"sync"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// lease says until when a worker may make requests for its shifts, by a clock that follows the Temporal server's.
// A lost shift is charged by that same clock, so no error in it can lead to an overspent budget.
type lease struct {
	mu      sync.Mutex
	base    time.Time // the server's time when the worker's was at
	at      time.Time
	until   time.Time
	renewed chan struct{} // closed at the next renewal
}

func newLease(server time.Time) *lease {
	return &lease{base: server.UTC(), at: time.Now(), renewed: make(chan struct{})}
}

func (l *lease) now() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tell(time.Now())
}

// tell goes by the monotonic clock. That stands still while a laptop sleeps, so a leap of the wall clock counts too.
func (l *lease) tell(local time.Time) time.Time {
	step := local.Sub(l.at)
	if wall := local.Round(0).Sub(l.at.Round(0)); wall > step+time.Second {
		step = wall
	}
	l.base, l.at = l.base.Add(step), local
	return l.base
}

// catchUp moves the clock on to a time that the server has already seen.
func (l *lease) catchUp(server time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.base = times.Latest(l.tell(time.Now()), server).UTC()
}

// renew counts from when the acknowledged heartbeat was sent, which is before the server's own count begins.
func (l *lease) renew(sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = sent.Add(wire.LeaseTime)
	close(l.renewed)
	l.renewed = make(chan struct{})
}

// await returns the time once it has reached due and the lease holds, or false if ctx ends first.
func (l *lease) await(ctx context.Context, due time.Time) (time.Time, bool) {
	for ctx.Err() == nil {
		l.mu.Lock()
		now, until, renewed := l.tell(time.Now()), l.until, l.renewed
		l.mu.Unlock()
		var wake <-chan time.Time
		switch {
		case now.Before(due):
			wake, renewed = time.After(due.Sub(now)), nil
		case now.Before(until):
			return now, true
		}
		select {
		case <-wake:
		case <-renewed:
		case <-ctx.Done():
		}
	}
	return time.Time{}, false
}
