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
	// A body that is smaller than this is decoded without a reservation.
	largeDecodedBytes = 8 << 20
)

// Memory belongs to the process, so every scope shares these.
var (
	available     = semaphore.NewWeighted(maxDecodedBytes)
	reservedBytes atomic.Int64
)

func checkWeight(weight int64) error {
	if weight > maxDecodedBytes {
		return fmt.Errorf("a body of so many values would take about %d MiB in memory, which is %w of %d MiB; ask the API for less, such as a smaller page",
			weight>>20, ErrLimit, maxDecodedBytes>>20)
	}
	return nil
}

// Reserve waits until the process can spare the weight bytes that a body takes once decoded, and keeps
// them reserved until Close. Call it once, before any expression.
func (s *Scope) Reserve(weight int64) error {
	if err := checkWeight(weight); err != nil || weight < largeDecodedBytes {
		return err
	}
	_ = available.Acquire(context.Background(), weight) // It fails only when its context ends.
	reservedBytes.Add(weight)
	s.guard.reserved = weight
	return nil
}

// Close releases the scope's reservation.
func (s *Scope) Close() {
	if weight := s.guard.reserved; weight > 0 {
		s.guard.reserved = 0
		reservedBytes.Add(-weight)
		available.Release(weight)
	}
}
