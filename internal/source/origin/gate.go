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
	// maxQueueWait is the longest wait in the worker. A longer one is left to the workflow's timers, which need no activity slot.
	maxQueueWait = time.Second
	// maxSendWait is a second longer, because the timer of a request with a reservation may fire that late.
	maxSendWait = 2 * time.Second
	// maxPauses bounds the remembered pauses, since specs may name any number of origins.
	maxPauses = 10_000
)

// Limits are the rate and breaker settings of one origin. The zero value limits nothing.
type Limits struct {
	Rate  Rate
	Burst int
	// Failures in a row open the breaker, which then allows one probe each Recovery. Zero means no breaker.
	Failures int
	Recovery time.Duration
}

// Caller identifies the requests that share a pause when a server asks for one.
type Caller struct {
	// Origin is in the form that weburl.Origin returns.
	Origin string
	// Credential is the name of the credential that is sent, or empty.
	Credential string
}

// Claim describes a request that asks a Gate for a permit.
type Claim struct {
	Caller
	// Reserved says that the request has waited for a reservation that the gate gave it earlier.
	Reserved bool
	// Deadline, by the gate's clock, is when a reservation would come too late. Zero means never.
	Deadline time.Time
	// RunTime reads the clock of the run's timers. Pauses are measured on it, so that a run which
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

	mu     sync.Mutex // It also guards each queue and breaker.
	pauses *simplelru.LRU[Caller, pause]
}

// New returns a gate with limits for some origins. Pauses are shared for every origin.
func New(limits map[string]Limits, clock Clock) *Gate {
	g := &Gate{clock: clock, queues: map[string]*queue{}, breakers: map[string]*breaker{}}
	g.pauses, _ = simplelru.NewLRU[Caller, pause](maxPauses, nil) // It fails only for a size below 1.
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

// Enter waits a few seconds at most. It returns either a permit, whose Done must be told how the
// request went, or the unsent attempt to record in its place.
func (g *Gate) Enter(ctx context.Context, r Claim) (*Permit, meter.Attempt) {
	g.waitOutShortPause(ctx, r)
	if q := g.queues[r.Origin]; q != nil {
		for _, s := range q.stages(r) {
			if ctx.Err() != nil {
				break
			}
			if wait, held := g.take(r, q, s); held != nil {
				return nil, *held
			} else if wait > 0 {
				g.clock.Sleep(ctx, wait)
			}
		}
	}
	if ctx.Err() != nil {
		return nil, meter.Attempt{Result: meter.Interrupted, Unsent: true}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.clock.Now()
	if held := g.heldBack(r, now); held != nil {
		return nil, *held
	}
	permit := &Permit{gate: g, breaker: g.breakers[r.Origin]}
	if permit.breaker != nil {
		permit.probe = permit.breaker.admit(now)
	}
	return permit, meter.Attempt{}
}

// waitOutShortPause saves a trip through the workflow for a run that woke a moment early.
func (g *Gate) waitOutShortPause(ctx context.Context, r Claim) {
	g.mu.Lock()
	held := g.heldBack(r, g.clock.Now())
	g.mu.Unlock()
	if held != nil && held.Pause > 0 && held.Pause <= maxQueueWait {
		g.clock.Sleep(ctx, held.Pause)
	}
}

// take takes a token from one stage of the queue, and returns how long to wait for it. If that would
// be too long, it returns a deferred attempt instead.
func (g *Gate) take(r Claim, q *queue, s stage) (time.Duration, *meter.Attempt) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.clock.Now()
	if held := g.heldBack(r, now); held != nil {
		return 0, held
	}
	if nextIn(s.limiter, now) <= s.maxWait {
		return s.limiter.ReserveN(now, 1).DelayFrom(now), nil
	}
	held := &meter.Attempt{Result: meter.Deferred, Unsent: true, Cause: fmt.Sprintf("the rate limit of %s for %s", q.rate, r.Origin)}
	held.Hold, held.Reserved = q.reserve(r, now)
	return 0, held
}

// heldBack returns a deferred attempt if a shared pause or an open breaker holds the request back, or else nil.
func (g *Gate) heldBack(r Claim, now time.Time) *meter.Attempt {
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

// Pause holds all of a caller's requests until a time on the RunTime clock. It never shortens an earlier pause.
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
	breaker *breaker  // It is nil if the origin has none.
	probe   time.Time // This is when an open breaker let it through as a probe, or zero.
}

// Done reports what the request showed of its origin. Cause says why it Failed.
func (p *Permit) Done(verdict Verdict, cause string) {
	if p.breaker == nil {
		return
	}
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.breaker.record(verdict, cause, p.probe, p.gate.clock.Now())
}
