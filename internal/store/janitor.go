package store

import (
	"context"
	"sync"
	"time"
)

const reclaimEvery = time.Minute

// janitor runs a function now and then, from the store's first use until it closes. A store that is never used is never connected to.
type janitor struct {
	start   func()
	cancel  context.CancelFunc
	hurried chan struct{}
	running sync.Mutex
}

func newJanitor(work func(context.Context) error) *janitor {
	ctx, cancel := context.WithCancel(context.Background())
	j := &janitor{cancel: cancel, hurried: make(chan struct{}, 1)}
	j.start = sync.OnceFunc(func() { go j.run(ctx, work) })
	return j
}

func (j *janitor) run(ctx context.Context, work func(context.Context) error) {
	j.running.Lock()
	defer j.running.Unlock()
	for ctx.Err() == nil {
		_ = work(ctx) // The watches report a store that is down, and the next round does what this one did not.
		select {
		case <-ctx.Done():
		case <-j.hurried:
		case <-time.After(reclaimEvery):
		}
	}
}

// hurry has the next round begin at once.
func (j *janitor) hurry() {
	select {
	case j.hurried <- struct{}{}:
	default:
	}
}

// stop returns once no round is under way.
func (j *janitor) stop() {
	j.cancel()
	j.running.Lock()
	defer j.running.Unlock()
}
