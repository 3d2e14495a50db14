package jq

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	maxGrowthBytes = 256 << 20
	// The heap is shared by the whole process, so an expression that ends sooner than this is never blamed for its growth.
	blameAfter     = 50 * time.Millisecond
	checkHeapEvery = time.Millisecond
	stepsPerCheck  = 16
	// A slow step may have doubled a value, and a few more would exhaust the memory. So this many after it are each checked.
	stepsAfterASlowOne = 256
)

var (
	// ErrTime marks expressions that ran for too long. Unlike the other limits, a busy worker may be the cause.
	ErrTime   = fmt.Errorf("expressions ran for %s on one response, which is %w; simplify them", TimeLimit, ErrLimit)
	errMemory = fmt.Errorf("an expression's memory is %w of %d MiB; build less in it, or ask the API for less", ErrLimit, maxGrowthBytes>>20)

	stopped = func() chan struct{} {
		closed := make(chan struct{})
		close(closed)
		return closed
	}()
)

var heapLimited atomic.Bool

// LimitHeap makes expressions fail from now on if the heap grows too much while they run. The check
// forces garbage collections and reads the whole process's heap, so only a program that owns its process
// may call this. A library must not.
func LimitHeap() { heapLimited.Store(true) }

// guard enforces the limits on time and heap growth. It is the interpreter's context, whose Done is called
// before each step. So the checks run in the expression's own goroutine, and are never late on a busy machine.
type guard struct {
	context.Context
	deadline time.Time
	reserved int64 // The bytes that this scope has reserved for its body.

	steps         int
	checkEachTill int // The number of the last step that is checked by itself.
	began         time.Time
	lastCheck     time.Time
	nextHeapCheck time.Time
	baseline      int64 // The heap's smallest size since this expression was first checked.
	err           error
}

// begin resets the guard for a new expression.
func (g *guard) begin(now time.Time) {
	g.began, g.lastCheck, g.nextHeapCheck, g.baseline, g.err = now, now, now.Add(checkHeapEvery), 0, nil
	if now.After(g.deadline) {
		g.err = ErrTime
	}
}

func (g *guard) Err() error { return g.err }

func (g *guard) Done() <-chan struct{} {
	if g.steps++; g.err == nil && (g.steps%stepsPerCheck == 0 || g.steps <= g.checkEachTill) {
		g.check(time.Now())
	}
	if g.err != nil {
		return stopped
	}
	return nil
}

func (g *guard) check(now time.Time) {
	if now.Sub(g.lastCheck) > checkHeapEvery {
		g.checkEachTill = g.steps + stepsAfterASlowOne
	}
	g.lastCheck = now
	switch {
	case now.After(g.deadline):
		g.err = ErrTime
	case heapLimited.Load() && now.After(g.nextHeapCheck):
		g.nextHeapCheck = now.Add(checkHeapEvery)
		if !g.heapHasGrown() || now.Sub(g.began) < blameAfter {
			return
		}
		runtime.GC() // Garbage must not count as growth.
		if g.heapHasGrown() {
			g.err = errMemory
		}
	}
}

// heapHasGrown reports growth past the limit, leaving out the large bodies that other scopes are decoding.
func (g *guard) heapHasGrown() bool {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	size := int64(sample[0].Value.Uint64())
	if g.baseline == 0 || size < g.baseline {
		g.baseline = size
	}
	return size-g.baseline > maxGrowthBytes+reservedBytes.Load()-g.reserved
}
