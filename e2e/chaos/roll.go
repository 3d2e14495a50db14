package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

const (
	begunInRoll = "runs begun before the roll ended"
	// rollStep is long enough for shifts to begin, and shorter than most waits.
	rollStep = 15 * time.Second
)

// roll replaces the workers of release 1 one at a time, while they serve the watches that suit them and half of the waits that do.
// It returns the waits that are yet to start.
func (r *rig) roll(ctx context.Context) ([]*world.Target, error) {
	suited := func(targets []*world.Target) []*world.Target {
		return slices.DeleteFunc(slices.Clone(targets), func(t *world.Target) bool { return !t.SuitsRelease1() })
	}
	watches, waits := suited(r.world.Watches), suited(r.world.Waits[:len(r.world.Waits)/2])
	r.counts[begunInRoll] = len(watches) + len(waits)
	if err := r.launch(ctx, watches); err != nil {
		return nil, err
	}
	for n := range r.workers {
		worker, batch := &r.workers[n], waits[n*len(waits)/len(r.workers):(n+1)*len(waits)/len(r.workers)]
		if err := errors.Join(r.launch(ctx, batch), sleep(ctx, rollStep)); err != nil {
			return nil, err
		}
		r.log.Printf("replacing %s", worker.name)
		r.replaced, worker.args = append(r.replaced, identityOf(worker)), r.current
		if err := worker.end(ctx, syscall.SIGTERM); err != nil {
			return nil, err
		}
		if err := r.startWorker(ctx, worker); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(r.world.Waits), func(t *world.Target) bool { return slices.Contains(waits, t) }), nil
}

// isReplaced reports whether an identity is that of an old worker, which must fail the tasks of runs that a new one has advanced.
func (r *rig) isReplaced(identity string) bool {
	return slices.ContainsFunc(r.replaced, func(prefix string) bool { return strings.HasPrefix(identity, prefix) })
}
