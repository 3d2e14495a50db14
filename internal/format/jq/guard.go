package jq

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"
)

const (
	maxGrowthBytes = 256 << 20
	// The heap is the whole process's, so an expression that ends sooner is never blamed for it.
	watchHeapAfter = 50 * time.Millisecond
	watchHeapEvery = time.Millisecond
	stepsPerLook   = 16
)

var (
	// ErrTime is the one limit that a busy worker, rather than the expression, may be to blame for.
	ErrTime   = fmt.Errorf("expressions ran for %s on one response, which is %w; simplify them", TimeLimit, ErrLimit)
	errMemory = fmt.Errorf("an expression's memory is %w of %d MiB; build less in it, or ask the API for less", ErrLimit, maxGrowthBytes>>20)

	stopped = func() chan struct{} {
		closed := make(chan struct{})
		close(closed)
		return closed
	}()
)

// watchdog is the interpreter's context. The interpreter calls Done before each step, so the
// checks run in its goroutine, and an expression cannot outrun them on a busy machine.
type watchdog struct {
	context.Context
	deadline time.Time
	ownRoom  int64 // what this scope's body takes of the room

	steps    int
	nextLook time.Time
	baseline int64 // the heap's least size since this expression was first looked at
	err      error
}

// begin starts the watch over one expression.
func (w *watchdog) begin(now time.Time) {
	w.nextLook, w.baseline, w.err = now.Add(watchHeapAfter), 0, nil
	if now.After(w.deadline) {
		w.err = ErrTime
	}
}

func (w *watchdog) Err() error { return w.err }

func (w *watchdog) Done() <-chan struct{} {
	if w.steps++; w.err == nil && w.steps%stepsPerLook == 0 {
		w.look(time.Now())
	}
	if w.err != nil {
		return stopped
	}
	return nil
}

func (w *watchdog) look(now time.Time) {
	switch {
	case now.After(w.deadline):
		w.err = ErrTime
	case now.After(w.nextLook):
		w.nextLook = now.Add(watchHeapEvery)
		if !w.heapHasGrown() {
			return
		}
		runtime.GC() // garbage does not count
		if w.heapHasGrown() {
			w.err = errMemory
		}
	}
}

// heapHasGrown allows for the large bodies that other scopes are decoding.
func (w *watchdog) heapHasGrown() bool {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	size := int64(sample[0].Value.Uint64())
	if w.baseline == 0 || size < w.baseline {
		w.baseline = size
	}
	return size-w.baseline > maxGrowthBytes+roomTaken.Load()-w.ownRoom
}
