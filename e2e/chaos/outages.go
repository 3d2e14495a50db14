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

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// unreported names the count of blackouts that came after a write to a sink and before Temporal was told of it.
const unreported = "blackouts with a write unreported"

// A worker's lease on its shifts lasts 12 s from a heartbeat, and it sends one every 5 s.
const withinLease, pastLease = 2 * time.Second, 16 * time.Second

// outage stops some processes, and starts them again after a time.
type outage struct {
	name  string
	cause func(r *rig, ctx context.Context, down time.Duration) error
	least time.Duration // the least time down, if the outage needs one
}

// outages lists those of one round.
func (s size) outages() []outage {
	killWorker := outage{"outage: worker SIGKILL", restartWorker(syscall.SIGKILL), 0}
	round := []outage{
		killWorker,
		{"outage: worker SIGTERM", restartWorker(syscall.SIGTERM), 0},
		{"outage: worker SIGSTOP, long", (*rig).freezeWorker, pastLease},
		{"outage: server SIGKILL", restartServer(syscall.SIGKILL), 0},
		{"outage: server SIGTERM", restartServer(syscall.SIGTERM), 0},
		{"outage: server SIGSTOP, short", (*rig).freezeServer, withinLease},
		{"outage: blackout", (*rig).blackout, 0},
	}
	if s.postgres {
		round = append(round, outage{"outage: Temporal's Postgres SIGKILL", (*rig).killTemporalPostgres, withinLease})
	}
	switch {
	case s.mirrors > 0 && s.postgres:
		round = append(round, outage{"outage: store's Postgres SIGKILL", (*rig).stopStore, withinLease})
	case s.mirrors > 0 && !s.short: // for longer than a worker waits for SQLite's lock
		round = append(round, outage{"outage: store locked", (*rig).stopStore, pastLease})
	}
	if s.short {
		return round
	}
	return append(round, killWorker,
		outage{"outage: worker SIGSTOP, short", (*rig).freezeWorker, withinLease},
		outage{"outage: server SIGSTOP, long", (*rig).freezeServer, pastLease})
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
		victim := r.senderOf(caught)
		if err := errors.Join(victim.end(ctx, signal), sleep(ctx, down)); err != nil {
			return err
		}
		return r.startWorker(ctx, victim)
	}
}

func (r *rig) senderOf(caught world.Caught) *process {
	if caught.Worker == r.workers[0].name {
		return &r.workers[0]
	}
	return &r.workers[1]
}

// freezeWorker stops a worker that then comes back with its memory, and a response waiting for it.
func (r *rig) freezeWorker(ctx context.Context, down time.Duration) error {
	caught, err := r.catchRequest(ctx)
	if err != nil {
		return err
	}
	defer caught.Release()
	victim, from := r.senderOf(caught), time.Now()
	err = victim.freeze(ctx, down, caught.Release)
	r.freezes = append(r.freezes, judge.Freeze{Worker: victim.name, From: from, To: time.Now()})
	return err
}

// freezeServer leaves the workers' connections open, so that their calls hang instead of failing.
func (r *rig) freezeServer(ctx context.Context, down time.Duration) error {
	caught, err := r.catchRequest(ctx)
	if err != nil {
		return err
	}
	defer caught.Release()
	return r.server.freeze(ctx, down, caught.Release)
}

func restartServer(signal syscall.Signal) func(*rig, context.Context, time.Duration) error {
	return func(r *rig, ctx context.Context, down time.Duration) error {
		return r.interrupt(ctx, down, func(ctx context.Context) (func() error, error) {
			return func() error { return r.startServer(ctx) }, r.server.end(ctx, signal)
		})
	}
}

func (r *rig) killTemporalPostgres(ctx context.Context, down time.Duration) error {
	return r.interrupt(ctx, down, func(ctx context.Context) (func() error, error) { return r.killPostgres(ctx, &r.postgres) })
}

// interrupt stops something that the workers need while a request is in flight, and resumes it after a time.
func (r *rig) interrupt(ctx context.Context, down time.Duration, stop func(context.Context) (resume func() error, err error)) error {
	caught, err := r.catchRequest(ctx)
	if err != nil {
		return err
	}
	resume, err := stop(ctx)
	caught.Release()
	if err := errors.Join(err, sleep(ctx, down)); err != nil {
		return err
	}
	return resume()
}

// blackout kills every process after a write to a sink and before Temporal or the store is told of it, a moment that chance would
// rarely hit. It takes the sinks' own file locks to make a delivery wait until both are down.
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
	resumeStore, err := r.store.stop(ctx)
	if err != nil {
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
	if err := errors.Join(r.startServer(ctx), resumeStore()); err != nil {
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
		total += r.sinkSize(watch)
	}
	return total
}

func (r *rig) sinkSize(watch *world.Target) int64 {
	if info, err := os.Stat(r.sinkPath(watch)); err == nil {
		return info.Size()
	}
	return 0
}

// deliveringSince returns nil if a worker has started a delivery since that time and is still running it. In a run with
// a store it must be a delivery from the store.
func (r *rig) deliveringSince(ctx context.Context, since time.Time) error {
	for _, watch := range r.world.Watches {
		if seen := watch.Evidence(); seen.Received || r.store.config != (activities.Store{}) && !seen.Stored {
			continue
		}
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
