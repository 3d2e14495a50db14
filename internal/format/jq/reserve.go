package jq

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	// maxDecodedBytes bounds the estimated memory of one decoded body, and of all the large ones together.
	maxDecodedBytes = 512 << 20
	// A smaller body never waits for room.
	largeDecodedBytes = 8 << 20
)

// Memory belongs to the process, so every scope shares these.
var (
	room      = semaphore.NewWeighted(maxDecodedBytes)
	roomTaken atomic.Int64
)

func checkWeight(weight int64) error {
	if weight > maxDecodedBytes {
		return fmt.Errorf("a body of so many values would take about %d MiB in memory, which is %w of %d MiB; ask the API for less, such as a smaller page",
			weight>>20, ErrLimit, maxDecodedBytes>>20)
	}
	return nil
}

// Reserve waits for room for a body that takes about weight bytes once decoded, and holds it until
// Close. Call it once, before any expression.
func (s *Scope) Reserve(weight int64) error {
	if err := checkWeight(weight); err != nil || weight < largeDecodedBytes {
		return err
	}
	_ = room.Acquire(context.Background(), weight) // fails only when its context ends
	roomTaken.Add(weight)
	s.watchdog.ownRoom = weight
	return nil
}

// Close gives back the room that the scope holds.
func (s *Scope) Close() {
	if weight := s.watchdog.ownRoom; weight > 0 {
		s.watchdog.ownRoom = 0
		roomTaken.Add(-weight)
		room.Release(weight)
	}
}
