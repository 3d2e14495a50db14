package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const (
	recoveryLimit = 5 * time.Minute
	// lastRequests is how long the requests of a dead worker may take to be counted.
	lastRequests = time.Second
)

// killTrial puts every run in a shift on one worker, starts a second worker, kills the first, and times the runs' next polls.
func (b *bench) killTrial(ctx context.Context, s shape) (row, error) {
	f, err := b.launch(ctx, loopPollkeeper, s)
	if err != nil {
		return row{}, err
	}
	defer f.close()
	if _, err := f.grow(ctx); err != nil {
		return row{}, err
	}
	if running, err := f.shifts(ctx); err != nil || running < s.size { // a run outside a shift would be the first to poll
		return row{}, errors.Join(fmt.Errorf("%d of %d runs are in shifts", running, s.size), err)
	}
	victim := f.worker
	if err := f.startWorker(ctx); err != nil {
		return row{}, err
	}
	killed := time.Now()
	kill(victim)
	if err := times.Sleep(ctx, lastRequests); err != nil {
		return row{}, err
	}
	r := row{Endpoints: s.size, Began: killed.UTC(), Recovery: &recovery{}}
	for before := f.endpoints.polls(); r.Recovery.Runs < s.size && time.Since(killed) < recoveryLimit; {
		if err := times.Sleep(ctx, 100*time.Millisecond); err != nil {
			return row{}, err
		}
		r.Recovery.note(before, f.endpoints.polls(), time.Since(killed))
	}
	return r, nil
}

// note takes in each run's count of polls at the kill, and at some time after it.
func (r *recovery) note(before, now []int, after time.Duration) {
	var runs int
	for number := range before {
		if now[number] > before[number] {
			runs++
		}
	}
	if runs == r.Runs {
		return
	}
	if r.Runs == 0 {
		r.First = after.Seconds()
	}
	r.Runs, r.Last = runs, after.Seconds()
}
