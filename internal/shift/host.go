package shift

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// recordTimeout is how long a run waits for the heartbeat that lists it.
	recordTimeout = 5 * time.Second
	// startTimeout is how long a roster's workflow may take to start its heartbeat.
	startTimeout = 3 * time.Minute
	// retryAfter is how long a worker goes without shifts once a roster has failed to start.
	retryAfter = time.Minute
	// stopTimeout is how long a stopping worker waits for its shifts to report.
	stopTimeout = 6 * time.Second
	// maxReports bounds the results on their way to Temporal, so that many shifts that end at once do not starve the heartbeat.
	maxReports = 16
)

// Host runs one worker's shifts. It does nothing until a run first asks for a place, and
// then serves a task queue of its own, by which shifts and recalls reach this very worker.
type Host struct {
	// Max is the most shifts at once.
	Max int
	// Begin is called with each shift's context as it begins. The shift makes its requests with try, and calls end when it is over.
	Begin func(ctx context.Context, sharedQueue string, in run.Snapshot) (try TryFunc, end func())

	running atomic.Int64
	reports chan struct{}

	mu          sync.Mutex
	temporal    client.Client
	logger      log.Logger
	worker      worker.Worker
	namespace   string
	sharedQueue string
	ownQueue    string
	roster      *roster
	rosters     int
	retryAt     time.Time // no roster is started before this, because the last one did not start
	stopped     bool
	stopOnce    sync.Once
}

// Reserve is the activity that gives its run a place on the roster. The place is nil if there is none to be had.
func (h *Host) Reserve(ctx context.Context, in wire.ReserveInput) (wire.ReserveResult, error) {
	if int(h.running.Load()) >= h.Max {
		return wire.ReserveResult{}, nil
	}
	info := activity.GetInfo(ctx)
	r, place, recorded, err := h.enrol(ctx, info)
	if err != nil || place == nil {
		return wire.ReserveResult{}, err
	}
	// A run's next poll does not wait for a new roster. But one that is slow to start is queued behind
	// runs that poll by timer, and gets its turn only if they are held back.
	patience := recordTimeout
	if now := r.lease.now(); !isClosed(r.started) && now.Sub(r.createdAt) < recordTimeout {
		patience = min(patience, in.Due.Sub(now))
	}
	select {
	case <-recorded:
		return wire.ReserveResult{Place: place}, nil
	case <-time.After(patience):
	case <-r.open.Done():
	case <-ctx.Done():
	}
	return wire.ReserveResult{Soon: r.open.Err() == nil}, nil
}

// enrol lists a run on the roster, and starts one if there is none that is open.
func (h *Host) enrol(ctx context.Context, info activity.Info) (*roster, *wire.Place, <-chan struct{}, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		// Temporal tries again, so another worker can take the run.
		return nil, nil, nil, temporal.NewApplicationErrorWithOptions("the worker is stopping", wire.RetryError,
			temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	}
	if h.worker == nil {
		if err := h.serve(ctx, info); err != nil {
			return nil, nil, nil, err
		}
	}
	if h.roster != nil {
		h.roster.follow(info.StartedTime)
	}
	starts := h.roster == nil || h.roster.open.Err() != nil
	if starts && time.Now().Before(h.retryAt) {
		return nil, nil, nil, nil
	}
	if starts {
		h.rosters++
		h.roster = newRoster(fmt.Sprintf("%s-%d", h.ownQueue, h.rosters), h.ownQueue, info.StartedTime)
	}
	place, recorded := h.roster.reserve(info.WorkflowExecution.ID)
	if starts {
		go h.startWorkflow(h.roster)
	}
	return h.roster, place, recorded, nil
}

// serve starts the worker for the host's own task queue. It shares the client, and so the converter, of the worker that ran ctx's activity.
func (h *Host) serve(ctx context.Context, info activity.Info) error {
	h.temporal, h.logger, h.reports = activity.GetClient(ctx), activity.GetLogger(ctx), make(chan struct{}, maxReports)
	h.namespace, h.sharedQueue, h.ownQueue = info.Namespace, info.TaskQueue, wire.RosterPrefix+strings.ToLower(rand.Text()[:16])
	w := worker.New(h.temporal, h.ownQueue, worker.Options{WorkerStopTimeout: time.Second})
	w.RegisterActivityWithOptions(h.keepRoster, activity.RegisterOptions{Name: wire.HeartbeatActivity})
	w.RegisterActivityWithOptions(h.begin, activity.RegisterOptions{Name: wire.ShiftActivity})
	w.RegisterActivityWithOptions(h.recall, activity.RegisterOptions{Name: wire.RecallActivity})
	w.RegisterWorkflowWithOptions(h.serveCounts, workflow.RegisterOptions{Name: wire.CountsWorkflow})
	if err := w.Start(); err != nil {
		return fmt.Errorf("starting the worker for shifts: %w", err)
	}
	h.worker = w
	stopping := activity.GetWorkerStopChannel(ctx)
	go func() {
		<-stopping
		h.Stop()
	}()
	return nil
}

// startWorkflow closes the roster if its workflow does not come to run, as when only older workers take its tasks.
func (h *Host) startWorkflow(r *roster) {
	ctx, cancel := context.WithTimeout(r.open, startTimeout)
	defer cancel()
	_, err := h.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: r.id, TaskQueue: h.sharedQueue, StaticSummary: "the heartbeat of one worker's shifts",
		EnableEagerStart: true, // on a busy worker its first task would otherwise wait behind every new run's
	}, wire.RosterWorkflow, wire.RosterInput{Queue: h.ownQueue})
	if err == nil {
		select {
		case <-r.started:
			return
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.open.Err() == nil {
		h.logger.Warn("quiet polls are written to history for now, as the roster did not start", "error", err)
	}
	h.retryAt = time.Now().Add(retryAfter)
	r.close()
}

// rosterNamed returns the current roster if it has that ID, or nil.
func (h *Host) rosterNamed(id string) *roster {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.roster.id != id {
		return nil
	}
	return h.roster
}

// keepRoster is the roster's one activity. It heartbeats through the client, because the SDK's own
// heartbeat is throttled and does not say whether Temporal got it.
func (h *Host) keepRoster(ctx context.Context) (wire.RosterHeartbeat, error) {
	info := activity.GetInfo(ctx)
	r := h.rosterNamed(info.WorkflowExecution.ID)
	if r == nil {
		return wire.RosterHeartbeat{}, nil
	}
	go h.tend(r)
	return r.keep(ctx, func(ctx context.Context, heartbeat wire.RosterHeartbeat) error {
		return sendHeartbeat(ctx, h.temporal, info, heartbeat)
	}), nil
}

// begin is the activity of a shift. It returns at once, and the shift's goroutine completes it later.
func (h *Host) begin(ctx context.Context, in wire.ShiftInput) (wire.ShiftResult, error) {
	info := activity.GetInfo(ctx)
	r := h.rosterNamed(wire.RosterOf(info.ActivityID))
	if r == nil {
		return wire.ShiftResult{Declined: true}, nil
	}
	r.follow(info.StartedTime)
	s := &shift{shiftID: shiftID{info.WorkflowExecution, info.ActivityID}, temporal: h.temporal, lease: r.lease, activity: client.CompleteActivityOptions{
		TaskToken: info.TaskToken, WorkflowID: info.WorkflowExecution.ID, WorkflowType: info.WorkflowType.Name,
		ActivityType: info.ActivityType.Name, TaskQueue: info.TaskQueue,
	}}
	s.waiting, s.stop = context.WithCancel(r.open)
	if int(h.running.Add(1)) > h.Max || !r.admit(s) {
		s.stop()
		h.running.Add(-1)
		return wire.ShiftResult{Declined: true}, nil
	}
	go h.work(context.WithoutCancel(ctx), r, s, &in)
	return wire.ShiftResult{}, activity.ErrResultPending
}

func (h *Host) work(ctx context.Context, r *roster, s *shift, in *wire.ShiftInput) {
	defer r.release(s)
	defer s.stop()
	try, end := h.Begin(ctx, h.sharedQueue, in.Snapshot)
	s.try = try
	result := s.poll(ctx, in)
	end()
	h.running.Add(-1)

	h.reports <- struct{}{}
	defer func() { <-h.reports }()
	result.Place, _ = r.reserve(s.run.ID)
	if err := s.complete(ctx, result, r.finished); err != nil {
		activity.GetLogger(ctx).Warn("the shift's result did not reach Temporal", "error", err)
	}
}

// recall is the activity that ends a shift. It answers for one that has not reached this worker, and may never.
func (h *Host) recall(ctx context.Context, name string) error {
	info := activity.GetInfo(ctx)
	if r := h.rosterNamed(wire.RosterOf(name)); r == nil || !r.recall(shiftID{info.WorkflowExecution, name}) {
		return nil
	}
	err := h.temporal.CompleteActivityByID(ctx, info.Namespace, info.WorkflowExecution.ID, info.WorkflowExecution.RunID, name, nil, temporal.NewCanceledError())
	if isOver(err) {
		return nil
	}
	return err
}

// serveCounts is a workflow that only this worker runs, so that a query can reach the worker's memory. It ends with its roster.
func (h *Host) serveCounts(ctx workflow.Context, roster string) error {
	err := workflow.SetQueryHandler(ctx, wire.CountsQuery, func(run workflow.Execution) (*wire.Progress, error) {
		if r := h.rosterNamed(roster); r != nil {
			if s := r.shiftOf(run); s != nil {
				return s.progress.Load(), nil
			}
		}
		return nil, nil
	})
	return cmp.Or(err, workflow.Await(ctx, func() bool { return false }))
}

// Stop ends every shift, and waits a few seconds for each to report what it spent. The runs of
// those that have not by then are told by the roster's workflow.
func (h *Host) Stop() {
	h.stopOnce.Do(func() {
		h.mu.Lock()
		h.stopped = true
		r, w := h.roster, h.worker
		h.mu.Unlock()
		if w == nil {
			return
		}
		drained := r.drain(stopTimeout)
		if close(r.abandon); drained {
			h.endWorkflow(r)
		}
		w.Stop()
		h.declineUndelivered(r, 500*time.Millisecond)
	})
}

// endWorkflow gives a roster's workflow a moment to end by itself. If it has not, this was the last worker that could run it.
func (h *Host) endWorkflow(r *roster) {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	if err := h.temporal.GetWorkflow(ctx, r.id, "").Get(ctx, nil); err != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = h.temporal.TerminateWorkflow(ctx, r.id, "", "its worker has stopped, and every shift has reported") // at worst the next worker ends it
	}
}
