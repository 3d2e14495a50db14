// Package origin decides when a worker's requests may go to an origin: by its rate, its circuit
// breaker, and the pauses that its server has asked for.
package origin

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
)

const (
	// A longer wait is left to the workflow's timers, so that it holds no activity slot.
	maxQueueWait = time.Second
	// maxWireWait allows for a ticket whose timer fired a second late.
	maxWireWait = 2 * time.Second
	// maxPauses bounds what is kept of origins that no config names.
	maxPauses = 10_000
)

// Limits are one origin's. The zero value limits nothing.
type Limits struct {
	Rate  Rate
	Burst int
	// Failures in a row open the breaker, which then allows one probe each Recovery. Zero means no breaker.
	Failures int
	Recovery time.Duration
}

// Caller is who shares a server's pacing.
type Caller struct {
	// Origin is as weburl.Origin spells it.
	Origin string
	// Credential is the name of the credential that is sent, or empty.
	Credential string
}

// Claim asks to pass a Gate.
type Claim struct {
	Caller
	// Reserved says that it has waited for the turn that an earlier answer gave it.
	Reserved bool
	// Deadline, by the gate's clock, is when a turn is of no more use. Zero means never.
	Deadline time.Time
	// RunTime tells the time by which the run sleeps. Pauses are kept in it, so that a run which
	// has slept through one is not held again.
	RunTime func() time.Time
}

type pause struct {
	until time.Time
	by    string
}

// Gate is shared by all the requests of one worker. It is safe for concurrent use.
type Gate struct {
	clock    Clock
	queues   map[string]*queue
	breakers map[string]*breaker

	mu     sync.Mutex // also guards each queue and breaker
	pauses *simplelru.LRU[Caller, pause]
}

// New returns a gate with limits for some origins. Pacing is shared for all.
func New(limits map[string]Limits, clock Clock) *Gate {
	g := &Gate{clock: clock, queues: map[string]*queue{}, breakers: map[string]*breaker{}}
	g.pauses, _ = simplelru.NewLRU[Caller, pause](maxPauses, nil) // fails only for a size below 1
	for origin, l := range limits {
		if l.Rate.Count > 0 {
			g.queues[origin] = newQueue(l.Rate, max(l.Burst, 1))
		}
		if l.Failures > 0 {
			g.breakers[origin] = &breaker{origin: origin, limit: l.Failures, recovery: l.Recovery}
		}
	}
	return g
}

// Enter waits a few seconds at most. It returns either a pass, whose Done must be told how the
// request went, or the unsent attempt to record in its place.
func (g *Gate) Enter(ctx context.Context, r Claim) (*Permit, meter.Attempt) {
	if g.sitOutShortPause(ctx, r); ctx.Err() != nil {
		return nil, meter.Attempt{Result: meter.Interrupted, Unsent: true}
	}
	if q := g.queues[r.Origin]; q != nil {
		for _, stage := range []func(Claim, time.Time) (time.Duration, bool){q.turn, q.slot} {
			wait, held := g.reserve(r, q, stage)
			if held != nil {
				return nil, *held
			}
			if wait > 0 {
				g.clock.Sleep(ctx, wait)
			}
			if ctx.Err() != nil {
				return nil, meter.Attempt{Result: meter.Interrupted, Unsent: true}
			}
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.clock.Now()
	if held := g.barred(r, now); held != nil {
		return nil, *held
	}
	pass := &Permit{gate: g, breaker: g.breakers[r.Origin]}
	if pass.breaker != nil {
		pass.probe = pass.breaker.admit(now)
	}
	return pass, meter.Attempt{}
}

// sitOutShortPause saves a trip through the workflow for a run that woke a moment early.
func (g *Gate) sitOutShortPause(ctx context.Context, r Claim) {
	g.mu.Lock()
	held := g.barred(r, g.clock.Now())
	g.mu.Unlock()
	if held != nil && held.Pause > 0 && held.Pause <= maxQueueWait {
		g.clock.Sleep(ctx, held.Pause)
	}
}

// reserve returns how long to wait in place for one stage of the rate, or else a hold.
func (g *Gate) reserve(r Claim, q *queue, stage func(Claim, time.Time) (time.Duration, bool)) (time.Duration, *meter.Attempt) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.clock.Now()
	if held := g.barred(r, now); held != nil {
		return 0, held
	}
	if wait, soon := stage(r, now); soon {
		return wait, nil
	}
	held := &meter.Attempt{Result: meter.Deferred, Unsent: true, Cause: fmt.Sprintf("the rate limit of %s for %s", q.rate, r.Origin)}
	held.Hold, held.Reserved = q.ticket(r, now)
	return 0, held
}

// barred returns the hold for a shared pause or an open breaker, or nil.
func (g *Gate) barred(r Claim, now time.Time) *meter.Attempt {
	c := r.Caller
	if p, ok := g.pauses.Get(c); ok {
		if left := p.until.Sub(r.RunTime()); left > 0 {
			return &meter.Attempt{Result: meter.Deferred, Unsent: true, Pause: left, PauseBy: p.by + ", shared across " + c.Origin}
		}
		g.pauses.Remove(c)
	}
	if b := g.breakers[c.Origin]; b != nil {
		return b.hold(now)
	}
	return nil
}

// Pause holds all of a caller's requests until a run time. It never shortens an earlier pause.
func (g *Gate) Pause(c Caller, until time.Time, by string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if earlier, _ := g.pauses.Peek(c); until.After(earlier.until) {
		g.pauses.Add(c, pause{until, by})
	}
}

// Breakers returns the state of each origin that has a breaker.
func (g *Gate) Breakers() map[string]State {
	g.mu.Lock()
	defer g.mu.Unlock()
	states := make(map[string]State, len(g.breakers))
	for origin, b := range g.breakers {
		states[origin] = b.state(g.clock.Now())
	}
	return states
}

// Permit lets one request go.
type Permit struct {
	gate    *Gate
	breaker *breaker  // nil if the origin has none
	probe   time.Time // when it was let through an open breaker, or zero
}

// Done reports what the request showed of its origin. Cause says why it was Sick.
func (p *Permit) Done(verdict Verdict, cause string) {
	if p.breaker == nil {
		return
	}
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.breaker.record(verdict, cause, p.probe, p.gate.clock.Now())
}
