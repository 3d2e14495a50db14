package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// steadyWait polls at exactly that gap.
func steadyWait(url string, gap time.Duration) spec.Wait {
	wait := jobWait(url)
	wait.Poll.Every, wait.Poll.Jitter = spec.Duration(gap), new(0.0)
	return wait
}

// mostPolls is how many polls fit between a run's start and the end of the lease of a worker that was lost so long after.
func mostPolls(lostAfter, gap time.Duration) int { return int((lostAfter+wire.LeaseTime)/gap) + 1 }

func testCrash(afterwards string, budget, exit int) func(*testing.T) {
	const gap = 500 * time.Millisecond
	return func(t *testing.T) {
		reply, change := switched(state("running"), state(afterwards))
		job, dir := newAPI(t, reply), filepath.Join(t.TempDir(), "state")
		wait := steadyWait(job.url, gap)
		wait.ID, wait.Budget.Requests = "crashes", budget
		args := []string{"run", specFile(t, wait), "--state", dir, "--json"}
		first := launch(t, args...)
		require.Eventually(t, func() bool { return job.requests() > 0 }, patience, 50*time.Millisecond)
		address, err := os.ReadFile(filepath.Join(dir, "address"))
		require.NoError(t, err)
		newShiftStage(t, dial(t, client.Options{HostPort: strings.TrimSpace(string(address))})).awaitShift(wait.ID, job)
		first.signal(os.Kill).exits(-1)
		killedAt, before := time.Now(), job.requests()
		change()

		receipt := launch(t, args...).exits(exit).receipt()

		assert.False(t, receipt.Spent.Exact)
		assertCovers(t, receipt.Spent, job.requests(), budget)
		assert.LessOrEqual(t, receipt.Spent.Requests-(job.requests()-before), mostPolls(killedAt.Sub(receipt.StartedAt), gap))
	}
}

// link is a worker's way to Temporal. While it is cut, calls and their answers hang, as on a network that drops packets.
type link struct {
	cut     atomic.Bool
	mended  chan struct{}
	refused atomic.Int64 // how many results of activities came too late
}

func (l *link) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if err := l.pass(ctx); err != nil {
		return err
	}
	err := invoke(ctx, method, request, reply, conn, options...)
	if err := l.pass(ctx); err != nil {
		return err
	}
	if _, result := request.(*workflowservice.RespondActivityTaskCompletedRequest); result && err != nil {
		l.refused.Add(1)
	}
	return err
}

func (l *link) pass(ctx context.Context) error {
	if !l.cut.Load() {
		return nil
	}
	select {
	case <-l.mended:
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

// countingTransport counts one worker's requests.
type countingTransport struct{ atomic.Int64 }

func (c *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.Add(1)
	return http.DefaultTransport.RoundTrip(r)
}

// codecUse says which of a host's converters have a codec.
type codecUse int

const (
	noCodec      codecUse = iota
	dataCodec             // the data converter
	failureCodec          // the failure converter too
)

func testCutOff(codec codecUse) func(*testing.T) {
	const gap, runs = 200 * time.Millisecond, 2
	return func(t *testing.T) {
		s, options := newShiftStage(t, shared.temporal), client.Options{HostPort: shared.address}
		if codec != noCodec {
			s, options = newBoundStage(t)
		}
		if codec == failureCodec {
			options.FailureConverter = temporal.NewDefaultFailureConverter(temporal.DefaultFailureConverterOptions{DataConverter: options.DataConverter})
			s.temporal = dial(t, options)
		}
		network := &link{mended: make(chan struct{})}
		options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(network.intercept)}
		var first, second countingTransport
		shiftStage{s.stage, dial(t, options)}.serve(pollkeeper.Config{Transport: &first}, worker.Options{})
		jobs, roster := map[string]*api{}, ""
		for range runs {
			job := newAPI(t, state("running"))
			id := s.start(steadyWait(job.url, gap))
			s.awaitShift(id, job)
			jobs[id], roster = job, s.rosterOf(id)
		}

		network.cut.Store(true)
		cutAt := time.Now()
		s.serve(pollkeeper.Config{Transport: &second}, worker.Options{})
		s.eventually("a request from the second worker", func() bool { return second.Load() > 0 })
		t.Logf("the second worker polled after %s", time.Since(cutAt).Round(time.Second))
		stoppedAt := first.Load()
		for id, job := range jobs {
			s.eventually("a shift on the second worker", func() bool { now := s.rosterOf(id); return now != "" && now != roster })
			s.morePolls(job, 2)
			found, err := s.Status(s.ctx, id)
			require.NoError(t, err)
			require.NotEmpty(t, found.Failures)
			var charged int
			_, err = fmt.Sscanf(found.Failures[0].Cause, "the worker did not report back, so the %d polls", &charged)
			require.NoError(t, err, found.Failures[0].Cause)
			assert.LessOrEqual(t, charged, mostPolls(cutAt.Sub(found.StartedAt), gap))
		}
		assert.Equal(t, stoppedAt, first.Load(), "the first worker had stopped before the second began")

		close(network.mended)
		s.eventually("the first worker's late results", func() bool { return network.refused.Load() >= runs })
		for id, job := range jobs {
			found, err := s.Pause(s.ctx, id)
			require.NoError(t, err)
			budget := found.Spent.Requests + 10
			_, err = s.Patch(s.ctx, id, fmt.Appendf(nil, `{"budget": {"requests": %d}}`, budget))
			require.NoError(t, err)
			_, err = s.Resume(s.ctx, id)
			require.NoError(t, err)
			receipt := s.result(id)
			requireEnding(t, receipt, spec.BudgetExhausted, spec.ReasonRequests)
			assert.False(t, receipt.Spent.Exact)
			assertCovers(t, receipt.Spent, job.requests(), budget)
			if codec != noCodec {
				s.assertEncoded(id)
			} else {
				s.replayRuns(id)
			}
		}
	}
}

func testTerminated(t *testing.T) {
	s, gate := newShiftStage(t, shared.temporal), newGate()
	s.serve(pollkeeper.Config{}, worker.Options{})
	_, other := s.quietWait()
	reply, hold := switched(state("running"), gate.before(state("running")))
	job := newAPI(t, reply)
	wait := jobWait(job.url)
	wait.Poll.Timeout *= 2 // so that only the end of the shift abandons a request
	id := s.start(wait)
	s.awaitShift(id, job)
	hold()
	receive(t, gate.reached)

	require.NoError(t, s.temporal.TerminateWorkflow(s.ctx, id, "", "by an operator"))

	receive(t, gate.abandoned)
	made := job.requests()
	s.morePolls(other, 10)
	assert.Equal(t, made, job.requests())
}
