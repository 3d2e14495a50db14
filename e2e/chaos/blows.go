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

// unreported counts the blackouts that came between a write to a sink and its report.
const unreported = "blackouts with a write unreported"

// blow ends some processes, and starts them again after a time.
type blow struct {
	name   string
	strike func(r *rig, ctx context.Context, down time.Duration) error
}

func deck() []blow {
	killWorker := blow{"blow: worker SIGKILL", strikeWorker(syscall.SIGKILL)}
	return []blow{
		killWorker, killWorker,
		{"blow: worker SIGTERM", strikeWorker(syscall.SIGTERM)},
		{"blow: server SIGKILL", strikeServer(syscall.SIGKILL)},
		{"blow: server SIGTERM", strikeServer(syscall.SIGTERM)},
		{"blow: blackout", (*rig).blackout},
	}
}

// catchRequest holds the next request, so that a blow always finds work in flight.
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

func strikeWorker(signal syscall.Signal) func(*rig, context.Context, time.Duration) error {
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

func strikeServer(signal syscall.Signal) func(*rig, context.Context, time.Duration) error {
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

// blackout kills everything between a write to a sink and its report, a gap that chance would rarely
// hit. The sinks' own locks hold a delivery back until the server is dead.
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
		r.tally[unreported]++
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

// deliveringSince looks for a delivery that a live worker has in hand.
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
