package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/api/enums/v1"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// unreported names the count of blackouts that came after a write to a sink and before Temporal was told of it.
const unreported = "blackouts with a write unreported"

// outage stops some processes, and starts them again after a time.
type outage struct {
	name  string
	cause func(r *rig, ctx context.Context, down time.Duration) error
}

func outages() []outage {
	killWorker := outage{"outage: worker SIGKILL", restartWorker(syscall.SIGKILL)}
	return []outage{
		killWorker, killWorker,
		{"outage: worker SIGTERM", restartWorker(syscall.SIGTERM)},
		{"outage: server SIGKILL", restartServer(syscall.SIGKILL)},
		{"outage: server SIGTERM", restartServer(syscall.SIGTERM)},
		{"outage: blackout", (*rig).blackout},
	}
}

// catchRequest keeps the API from answering the next request, so that an outage always finds work in flight.
func (r *rig) catchRequest(ctx context.Context) (caught world.Caught, err error) {
	trap := make(chan world.Caught, 1)
	err = r.until(ctx, "catch a request", func(ctx context.Context) error {
		select {
		case r.world.Ambush() <- trap:
			caught = <-trap
			return nil
		case <-ctx.Done():
			return errors.New("no worker is polling")
		}
	})
	return caught, err
}

func restartWorker(signal syscall.Signal) func(*rig, context.Context, time.Duration) error {
	return func(r *rig, ctx context.Context, down time.Duration) error {
		caught, err := r.catchRequest(ctx)
		if err != nil {
			return err
		}
		defer caught.Release()
		victim := &r.workers[0]
		if victim.name != caught.Worker {
			victim = &r.workers[1]
		}
		if err := errors.Join(victim.end(ctx, signal), sleep(ctx, down)); err != nil {
			return err
		}
		return r.startWorker(ctx, victim)
	}
}

func restartServer(signal syscall.Signal) func(*rig, context.Context, time.Duration) error {
	return func(r *rig, ctx context.Context, down time.Duration) error {
		caught, err := r.catchRequest(ctx)
		if err != nil {
			return err
		}
		err = r.server.end(ctx, signal)
		caught.Release()
		if err := errors.Join(err, sleep(ctx, down)); err != nil {
			return err
		}
		return r.startServer(ctx)
	}
}

// blackout kills every process after a write to a sink and before Temporal is told of it, a moment that chance would
// rarely hit. It takes the sinks' own file locks to make a delivery wait until the server is dead.
func (r *rig) blackout(ctx context.Context, down time.Duration) error {
	unlock, err := r.lockSinks(ctx)
	defer unlock()
	if err != nil {
		return err
	}
	locked, before := time.Now(), r.sinkBytes()
	if err := r.until(ctx, "catch a delivery", func(ctx context.Context) error { return r.deliveringSince(ctx, locked) }); err != nil {
		return err
	}
	if err := r.server.end(ctx, syscall.SIGKILL); err != nil {
		return err
	}
	unlock()
	for began := time.Now(); r.sinkBytes() == before && time.Since(began) < 10*time.Second && ctx.Err() == nil; {
		time.Sleep(50 * time.Millisecond)
	}
	if r.sinkBytes() > before {
		r.counts[unreported]++
	}
	if err := errors.Join(r.killWorkers(ctx), sleep(ctx, down)); err != nil {
		return err
	}
	if err := r.startServer(ctx); err != nil {
		return err
	}
	return r.startWorkers(ctx)
}

func (r *rig) lockSinks(ctx context.Context) (unlock func(), err error) {
	var locks []*flock.Flock
	for _, watch := range r.world.Watches {
		lock := flock.New(r.sinkPath(watch))
		_, refusal := lock.TryLockContext(ctx, time.Millisecond)
		locks, err = append(locks, lock), errors.Join(err, refusal)
	}
	return func() {
		for _, lock := range locks {
			_ = lock.Unlock()
		}
	}, err
}

func (r *rig) sinkBytes() (total int64) {
	for _, watch := range r.world.Watches {
		if info, err := os.Stat(r.sinkPath(watch)); err == nil {
			total += info.Size()
		}
	}
	return total
}

// deliveringSince returns nil if a worker has started a delivery since that time and is still running it.
func (r *rig) deliveringSince(ctx context.Context, since time.Time) error {
	for _, watch := range r.world.Watches {
		found, err := r.temporal.DescribeWorkflowExecution(ctx, watch.ID(), "")
		if err != nil {
			return err
		}
		for _, a := range found.GetPendingActivities() {
			if a.GetActivityType().GetName() == wire.DeliverActivity && a.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED && a.GetLastStartedTime().AsTime().After(since) {
				return nil
			}
		}
	}
	return fmt.Errorf("none of %d watches is delivering", len(r.world.Watches))
}
