// Package origin decides when a worker's requests may go to an origin: by its rate, its circuit
// breaker, and the pauses that its server has asked for. The rules work on a State, which is in the
// worker's memory or, for a shared origin, in a Store.
package origin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

const (
	// enterTimeout bounds a request's way through the gate of a shared origin, and reportTimeout each write after its response.
	enterTimeout  = 10 * time.Second
	reportTimeout = 5 * time.Second
	// storeRetry is how long a request is held when the store has failed.
	storeRetry = 5 * time.Second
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
	// Shared keeps the origin's state in the store, so that its limits and pauses hold across workers.
	Shared bool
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
	// RunTime reads the clock of the run's timers. A worker measures its own pauses on it, so that a run which
	// has slept through one is not held again.
	RunTime func() time.Time
}

// Sharing is what a gate needs if any origin is shared.
type Sharing struct {
	Store Store
	// Warn is told when the store did not take what a response showed. It gets the request's context.
	Warn func(ctx context.Context, origin string, err error)
}

// limited is an origin that has limits.
type limited struct {
	Limits
	keeper
}

// Gate is shared by all the requests of one worker. It is safe for concurrent use.
type Gate struct {
	clock   Clock
	sharing Sharing
	origins atomic.Pointer[map[string]*limited] // The map is replaced, and never changed.

	mu     sync.Mutex
	pauses *simplelru.LRU[Caller, pause] // These are on the RunTime clock, and hold whatever becomes of a store.
}

// New returns a gate with limits for some origins. A pause holds this worker's requests for any origin.
func New(limits map[string]Limits, clock Clock, sharing Sharing) *Gate {
	g := &Gate{clock: clock, sharing: sharing}
	g.pauses, _ = simplelru.NewLRU[Caller, pause](maxPauses, nil) // It fails only for a size below 1.
	g.origins.Store(new(map[string]*limited))
	g.SetLimits(limits)
	return g
}

// SetLimits replaces all the limits. Pauses stay, and so do the queue and the breaker of each origin
// that is still listed, unless Shared has changed. Calls must not overlap.
func (g *Gate) SetLimits(limits map[string]Limits) {
	origins := make(map[string]*limited, len(limits))
	for origin, l := range limits {
		switch old := g.limited(origin); {
		case old != nil && old.Shared == l.Shared:
			origins[origin] = &limited{l, old.keeper}
			if own, ok := old.keeper.(*inMemory); ok && old.Failures == 0 {
				own.resetBreaker() // No request has been counted since an earlier breaker was removed.
			}
		case l.Shared:
			origins[origin] = &limited{l, &inStore{store: g.sharing.Store, origin: origin, writing: make(chan struct{}, 1)}}
		default:
			origins[origin] = &limited{l, &inMemory{clock: g.clock}}
		}
	}
	g.origins.Store(&origins)
}

// limited returns nil for an origin that has no limits.
func (g *Gate) limited(origin string) *limited { return (*g.origins.Load())[origin] }

// Enter waits a few seconds at most. It returns either a permit, whose Done must be told how the
// request went, or the unsent attempt to record in its place.
func (g *Gate) Enter(ctx context.Context, r Claim) (*Permit, meter.Attempt) {
	t, storeCtx := turn{stage: admitting}, ctx
	o := g.limited(r.Origin)
	if o != nil {
		if t = firstTurn(o.Limits, r); o.Shared {
			var cancel context.CancelFunc
			storeCtx, cancel = context.WithTimeout(ctx, enterTimeout)
			defer cancel()
		}
	}
	var waited time.Duration
	for first := true; ctx.Err() == nil; first = false {
		next, err := g.advance(storeCtx, o, r, t)
		switch {
		case err != nil && ctx.Err() != nil: // The store is not to blame.
		case err != nil:
			return nil, storeOutage(r.Origin, err)
		case next.held != nil && first && next.held.Pause > 0 && next.held.Pause <= maxQueueWait:
			waited += next.held.Pause
			g.clock.Sleep(ctx, next.held.Pause) // This saves a trip through the workflow for a run that woke a moment early.
		case next.held != nil:
			return nil, *next.held
		case next.stage == admitted:
			return &Permit{Waited: waited, ctx: ctx, gate: g, origin: r.Origin, probe: next.probe}, meter.Attempt{}
		default:
			t, waited = next, waited+next.wait
			g.clock.Sleep(ctx, t.wait)
		}
	}
	return nil, meter.Attempt{Result: meter.Interrupted, Unsent: true}
}

// advance takes a request as far as it can go now. O is nil for an origin with no limits.
func (g *Gate) advance(ctx context.Context, o *limited, r Claim, t turn) (next turn, err error) {
	if held := g.pausedHere(r); held != nil {
		return turn{held: held}, nil
	}
	if o == nil {
		return turn{stage: admitted}, nil
	}
	timeLeft := time.Duration(math.MaxInt64)
	if !r.Deadline.IsZero() {
		timeLeft = r.Deadline.Sub(g.clock.Now())
	}
	apply := keeper.update
	if t.stage == admitting {
		apply = keeper.check
	}
	err = apply(o.keeper, ctx, func(s *State, now time.Time) { next = s.advance(o.Limits, r.Caller, t, timeLeft, now) })
	return next, err
}

// pausedHere returns a deferred attempt if a pause that this worker was asked for holds the request back, or else nil.
func (g *Gate) pausedHere(r Claim) *meter.Attempt {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, ok := g.pauses.Get(r.Caller)
	if !ok {
		return nil
	}
	held := p.hold(r.Caller, r.RunTime())
	if held == nil {
		g.pauses.Remove(r.Caller)
	}
	return held
}

func storeOutage(origin string, err error) meter.Attempt {
	why := "failed: " + text.Clip(err.Error(), 300)
	if errors.Is(err, context.DeadlineExceeded) {
		why = "did not answer in time"
	}
	return meter.Attempt{
		Result: meter.Deferred, Unsent: true, Hold: storeRetry, Outage: true,
		Cause: fmt.Sprintf("the limits for %s are shared, and the store %s", origin, why),
	}
}

// Pause holds all of a caller's requests for a while from now, which is on the RunTime clock. It never shortens an earlier pause.
func (g *Gate) Pause(ctx context.Context, c Caller, now time.Time, length time.Duration, by string) {
	g.mu.Lock()
	earlier, _ := g.pauses.Peek(c)
	g.pauses.Add(c, earlier.longer(pause{now.Add(length), by}))
	g.mu.Unlock()
	if o := g.limited(c.Origin); o != nil && o.Shared {
		g.report(ctx, c.Origin, o, keeper.update, func(s *State, now time.Time) { s.addPause(c.Credential, pause{now.Add(length), by}, now) })
	}
}

// report records what a response showed, even if its request's context has ended. The response is good whatever the store does.
func (g *Gate) report(ctx context.Context, origin string, o *limited, apply func(keeper, context.Context, func(*State, time.Time)) error, change func(*State, time.Time)) {
	if o.Shared {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
		defer cancel()
	}
	if err := apply(o.keeper, ctx, change); err != nil {
		g.sharing.Warn(ctx, origin, err)
	}
}

// Breakers returns the state of each origin that has a breaker. For a shared one, that is what this worker last saw.
func (g *Gate) Breakers() map[string]BreakerState {
	states := map[string]BreakerState{}
	for origin, o := range *g.origins.Load() {
		if o.Failures > 0 {
			b, now := o.lastSeen()
			states[origin] = b.state(o.Limits, now)
		}
	}
	return states
}

// Permit lets one request go.
type Permit struct {
	// Waited is how long the origin's limits kept the request in Enter.
	Waited time.Duration

	ctx    context.Context // It is the request's.
	gate   *Gate
	origin string
	probe  time.Time // This is when an open breaker let it through as a probe, or zero.
}

// Done reports what the request showed of its origin. Cause says why it Failed.
func (p *Permit) Done(verdict Verdict, cause string) {
	if o := p.gate.limited(p.origin); o != nil && o.Failures > 0 {
		p.gate.report(p.ctx, p.origin, o, keeper.check, func(s *State, now time.Time) { s.Breaker.record(o.Limits, verdict, cause, p.probe, now) })
	}
}
