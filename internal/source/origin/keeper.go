package origin

import (
	"context"
	"sync"
	"time"
)

// Store keeps the states of shared origins for several workers. The times that it gives are by its own clock.
type Store interface {
	// Read returns an origin's state and the time.
	Read(ctx context.Context, origin string) (State, time.Time, error)
	// Update calls change once and saves what it leaves. No other update of that origin comes between.
	Update(ctx context.Context, origin string, change func(*State, time.Time)) error
}

// keeper holds one origin's state, and has the clock that the state's times are on.
type keeper interface {
	// update applies a change to the state.
	update(ctx context.Context, change func(*State, time.Time)) error
	// check is update for a change that seldom alters the queue or the breaker, and never the pauses. It may call change twice.
	check(ctx context.Context, change func(*State, time.Time)) error
	// lastSeen returns the breaker and a time to judge it by, without waiting for a store.
	lastSeen() (breaker, time.Time)
}

// inMemory keeps the state of an origin that is not shared.
type inMemory struct {
	clock Clock
	mu    sync.Mutex
	state State
}

func (m *inMemory) update(_ context.Context, change func(*State, time.Time)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.state, m.clock.Now())
	return nil
}

func (m *inMemory) check(ctx context.Context, change func(*State, time.Time)) error {
	return m.update(ctx, change)
}

func (m *inMemory) resetBreaker() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.Breaker = breaker{}
}

func (m *inMemory) lastSeen() (breaker, time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state.Breaker, m.clock.Now()
}

// inStore keeps the state of a shared origin.
type inStore struct {
	store  Store
	origin string
	// writing lets one update go at a time. The others would only wait for its lock, each on a connection that watches need.
	writing chan struct{}

	mu     sync.Mutex
	seen   breaker
	seenAt time.Time
}

func (s *inStore) update(ctx context.Context, change func(*State, time.Time)) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.store.Update(ctx, s.origin, func(state *State, now time.Time) {
		change(state, now)
		s.see(state.Breaker, now)
	})
}

// check tries the change on a copy first, because a read takes no lock and waits for no disk.
func (s *inStore) check(ctx context.Context, change func(*State, time.Time)) error {
	before, now, err := s.store.Read(ctx, s.origin)
	if err != nil {
		return err
	}
	after := before
	if change(&after, now); after.Queue != before.Queue || after.Breaker != before.Breaker {
		return s.update(ctx, change)
	}
	s.see(before.Breaker, now)
	return nil
}

func (s *inStore) see(b breaker, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen, s.seenAt = b, now
}

func (s *inStore) lastSeen() (breaker, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen, s.seenAt
}
