package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const (
	loopPollkeeper, loopTimer, loopLocal     = "pollkeeper", "timer", "local"
	loopRetry, loopHeartbeat, loopGoroutines = "retry", "heartbeat", "goroutines"

	requestTimeout   = 30 * time.Second
	heartbeatTimeout = 10 * time.Second
	heartbeatPeriod  = heartbeatTimeout * 8 / 10 // the SDK sends no more often
)

var titles = map[string]string{
	loopPollkeeper: "Pollkeeper",
	loopTimer:      "Timer and activity",
	loopLocal:      "Timer and local activity",
	loopRetry:      "Activity retry as the clock",
	loopHeartbeat:  "Loop in a heartbeating activity",
	loopGoroutines: "Goroutines, nothing durable",
}

func loopNames() []string {
	return []string{loopPollkeeper, loopTimer, loopLocal, loopRetry, loopHeartbeat, loopGoroutines}
}

// job is the input of every plain loop.
type job struct {
	Number int
	URL    string
	Every  time.Duration
}

// gap varies the interval by a tenth up or down, as Pollkeeper does by default. It is deterministic, so a replay gets the same gaps.
func (j job) gap(poll int) time.Duration {
	unit := rand.New(rand.NewPCG(uint64(j.Number), uint64(poll))).Float64()
	return time.Duration(float64(j.Every) * (0.9 + 0.2*unit))
}

// plain has the activities of the loops that Pollkeeper is compared with.
type plain struct{ transport http.RoundTripper }

// newPlain keeps as many connections alive as Pollkeeper does.
func newPlain() *plain {
	return &plain{&http.Transport{DisableCompression: true, MaxIdleConns: 2048, MaxIdleConnsPerHost: 1024, IdleConnTimeout: 90 * time.Second}}
}

// Check makes one request, and reports whether the job is done.
func (p *plain) Check(ctx context.Context, url string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false, err
	}
	reply, err := p.transport.RoundTrip(request)
	if err != nil {
		return false, err
	}
	body, err := io.ReadAll(reply.Body)
	if err := errors.Join(err, reply.Body.Close()); err != nil {
		return false, err
	}
	if reply.StatusCode != http.StatusOK {
		return false, fmt.Errorf("GET %s: %s", url, reply.Status)
	}
	var state struct{ Status string }
	err = json.Unmarshal(body, &state)
	return state.Status == stateDone, err
}

// Attempt fails until the job is done, so that the server's retry makes the next poll.
func (p *plain) Attempt(ctx context.Context, j job) error {
	if done, err := p.Check(ctx, j.URL); done || err != nil {
		return err
	}
	return temporal.NewApplicationErrorWithOptions("pending", "pending", temporal.ApplicationErrorOptions{
		NextRetryDelay: j.gap(int(activity.GetInfo(ctx).Attempt)),
		Category:       temporal.ApplicationErrorCategoryBenign,
	})
}

// Beat polls until the job is done, and heartbeats often enough to span a long gap.
func (p *plain) Beat(ctx context.Context, j job) error {
	return p.follow(ctx, j, func(ctx context.Context, gap time.Duration) (err error) {
		for ; gap > 0 && err == nil; gap -= heartbeatPeriod / 2 {
			activity.RecordHeartbeat(ctx)
			err = times.Sleep(ctx, min(gap, heartbeatPeriod/2))
		}
		return err
	})
}

func (p *plain) follow(ctx context.Context, j job, sleep func(context.Context, time.Duration) error) error {
	for poll := 0; ; poll++ {
		if done, err := p.Check(ctx, j.URL); done || err != nil {
			return err
		}
		if err := sleep(ctx, j.gap(poll)); err != nil {
			return err
		}
	}
}

// workflowOf returns the workflow of a loop. None continues as new, because no trial is long enough to need that.
func (p *plain) workflowOf(loop string) func(workflow.Context, job) error {
	return func(ctx workflow.Context, j job) error {
		ctx = workflow.WithStartToCloseTimeout(ctx, requestTimeout)
		switch loop {
		case loopTimer:
			return withTimers(ctx, j, func() workflow.Future { return workflow.ExecuteActivity(ctx, p.Check, j.URL) })
		case loopLocal:
			ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: requestTimeout})
			return withTimers(ctx, j, func() workflow.Future { return workflow.ExecuteLocalActivity(ctx, p.Check, j.URL) })
		case loopRetry:
			return workflow.ExecuteActivity(ctx, p.Attempt, j).Get(ctx, nil)
		}
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: jobBudget, HeartbeatTimeout: heartbeatTimeout})
		return workflow.ExecuteActivity(ctx, p.Beat, j).Get(ctx, nil)
	}
}

func withTimers(ctx workflow.Context, j job, check func() workflow.Future) error {
	for poll, done := 0, false; ; poll++ {
		if err := check().Get(ctx, &done); done || err != nil {
			return err
		}
		if err := workflow.Sleep(ctx, j.gap(poll)); err != nil {
			return err
		}
	}
}
