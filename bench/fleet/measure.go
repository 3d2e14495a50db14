package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const (
	memorySamples = 20
	// These are the most jobs whose history is read, and the most that are finished to measure the delay.
	auditedJobs, changedJobs = 200, 100
	changeGap                = 100 * time.Millisecond
	// receiptLimit is how long past the interval a receipt is waited for.
	receiptLimit = 20 * time.Second
)

// reading is the fleet's counters at one moment.
type reading struct {
	at                   time.Time
	polls                []int
	worker, server       procfs.ProcStat
	heartbeats, attempts int64
}

func (r reading) total() (polls int) {
	for _, count := range r.polls {
		polls += count
	}
	return polls
}

// since returns the CPU, and the actions that the proxy saw, between two readings.
func (r reading) since(from reading) cost {
	return cost{
		WorkerMS: 1000 * (r.worker.CPUTime() - from.worker.CPUTime()),
		ServerMS: 1000 * (r.server.CPUTime() - from.server.CPUTime()),
		Actions:  float64(r.heartbeats - from.heartbeats + r.attempts - from.attempts),
	}
}

// window is a row with the readings that it came from.
type window struct {
	row
	from, to         reading
	endsFrom, endsTo reading // around the ending of shifts
}

func stat(cmd *exec.Cmd) (procfs.ProcStat, error) {
	process, err := procfs.NewProc(cmd.Process.Pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	s, err := process.Stat()
	if err == nil && s.State == "Z" {
		err = fmt.Errorf("%s has exited", cmd)
	}
	return s, err
}

func (f *fleet) read() (r reading, err error) {
	r.at, r.polls = time.Now(), f.endpoints.polls()
	if r.worker, err = stat(f.worker); err == nil && f.engine != nil {
		r.heartbeats, r.attempts = f.proxy.heartbeats.Load(), f.proxy.attempts.Load()
		r.server, err = stat(f.engine)
	}
	return r, err
}

func (f *fleet) toggleProfile() error {
	if f.profile == "" {
		return nil
	}
	return f.worker.Process.Signal(profileSignal)
}

// measure watches the fleet for a time.
func (f *fleet) measure(ctx context.Context, length time.Duration) (w window, err error) {
	if w.from, err = f.read(); err != nil {
		return w, err
	}
	if err := f.toggleProfile(); err != nil {
		return w, err
	}
	for i := range time.Duration(memorySamples) {
		if err := times.Sleep(ctx, length*(i+1)/memorySamples-time.Since(w.from.at)); err != nil {
			return w, err
		}
		if w.to, err = f.read(); err != nil {
			return w, err
		}
		w.MemoryMB = append(w.MemoryMB, float64(w.to.worker.ResidentMemory())/1e6)
	}
	w.Began, w.Endpoints, w.Seconds = w.from.at.UTC(), len(w.to.polls), w.to.at.Sub(w.from.at).Seconds()
	if w.Polls = w.to.total() - w.from.total(); w.Polls == 0 {
		return w, errors.New("nothing was polled")
	}
	polls := float64(w.Polls)
	w.Share = polls / (float64(w.Endpoints) * w.Seconds / f.every.Seconds())
	w.cost = w.to.since(w.from).times(1 / polls)
	return w, f.toggleProfile()
}

func (w window) pollsOf(number int) int { return w.to.polls[number] - w.from.polls[number] }

// sample picks jobs in a fixed random order, so that the order is unrelated to when they poll.
func sample(size, count int) []int {
	return rand.New(rand.NewPCG(1, 2)).Perm(size)[:min(size, count)]
}

// changeStates finishes jobs one after another, and times each one's receipt.
func (f *fleet) changeStates(ctx context.Context) (*delay, error) {
	numbers := sample(len(f.endpoints.polls()), changedJobs)
	seconds := make([]float64, len(numbers))
	group, ctx := errgroup.WithContext(ctx)
	for i := 0; i < len(numbers) && times.Sleep(ctx, changeGap) == nil; i++ {
		group.Go(func() error {
			changed, limit := time.Now(), f.every+receiptLimit
			f.endpoints.finish(numbers[i])
			waiting, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			err := f.awaitReceipt(waiting, numbers[i])
			for timedOut(err) && time.Since(changed) < limit && ctx.Err() == nil {
				err = f.awaitReceipt(waiting, numbers[i])
			}
			if seconds[i] = time.Since(changed).Seconds(); seconds[i] >= limit.Seconds() {
				return nil // the limit itself is recorded as the delay
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("await a receipt: %w", err)
	}
	return &delay{Median: percentile(seconds, 0.5), P99: percentile(seconds, 0.99)}, nil
}

// timedOut reports whether a call gave up on a busy engine.
func timedOut(err error) bool {
	_, late := errors.AsType[*serviceerror.DeadlineExceeded](err)
	return late || errors.Is(err, context.DeadlineExceeded)
}

// percentile uses the nearest-rank method.
func percentile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}

// audit ends the worker, and adds what a sample of the jobs wrote to history during the window, and while their shifts were ended.
func (f *fleet) audit(ctx context.Context, w window) (row, error) {
	if err := ctx.Err(); err != nil || f.engine == nil {
		return w.row, err
	}
	kill(f.worker)
	var polls float64
	var inWindow, inEnds cost
	audited := sample(w.Endpoints, auditedJobs) // each is among those whose shifts were ended
	for _, number := range audited {
		polls += float64(w.pollsOf(number))
		for history := f.temporal.GetWorkflowHistory(ctx, runID(number), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); {
			event, err := history.Next()
			if err != nil {
				return row{}, fmt.Errorf("read history: %w", err)
			}
			if event.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId() != "" {
				return row{}, fmt.Errorf("%s continued as new, which hides its earlier history; measure for less time", runID(number))
			}
			written := cost{Events: 1, Bytes: float64(proto.Size(event)), Actions: actionsOf(event.GetEventType())}
			switch at := event.GetEventTime().AsTime(); {
			case at.After(w.from.at) && at.Before(w.to.at):
				inWindow = inWindow.plus(written, 1)
			case at.After(w.endsFrom.at) && at.Before(w.endsTo.at):
				inEnds = inEnds.plus(written, 1)
			}
		}
	}
	w.cost = w.plus(inWindow, 1/max(polls, 1))
	if w.End != nil {
		*w.End = w.End.plus(inEnds, 1/float64(len(audited)))
	}
	return w.row, nil
}

// actionsOf is what Temporal Cloud bills for an event of a quiet job. The proxy counts activities and heartbeats.
func actionsOf(event enums.EventType) float64 {
	switch event {
	case enums.EVENT_TYPE_TIMER_STARTED, enums.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES, enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED,
		enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED,
		enums.EVENT_TYPE_MARKER_RECORDED: // a local activity, alone in its workflow task
		return 1
	}
	return 0
}
