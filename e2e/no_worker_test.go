package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// onStage launches a command against a stage's task queue.
func onStage(s *stage, args ...string) *process {
	return launch(s.t, append(args, "--address", shared.address, "--task-queue", s.queue)...)
}

func TestCommandsEndWithNoWorker(t *testing.T) {
	t.Parallel()
	_, _ = shared.binary() // before the stage's clock starts; launch reports a failure
	s, job := newStage(t), newAPI(t, code(200))
	id := func(name string) string { return s.queue + "-" + name }
	timed := func(command, name string, more ...string) *process {
		return onStage(s, append([]string{command, job.url, "--timeout", "1s", "--id", id(name)}, more...)...)
	}
	other := newAPI(t, code(200))
	for _, name := range []string{"attached", "cancelled"} {
		onStage(s, "wait", other.url, "--timeout", "1s", "--id", id(name), "--detach").exits(0)
	}

	signalled := onStage(s, "wait", job.url, "--id", id("signalled"))
	failing := []*process{
		timed("wait", "wait"), timed("watch", "watch"), timed("wait", "group", "--need", "any"),
		onStage(s, "wait", other.url, "--timeout", "1s", "--id", id("attached")), onStage(s, "cancel", id("cancelled")),
	}
	require.Eventually(t, func() bool {
		_, err := shared.temporal.DescribeWorkflowExecution(s.ctx, id("signalled"), "")
		return err == nil
	}, patience, 50*time.Millisecond)
	signalled.signal(syscall.SIGTERM).exits(130)
	for _, p := range failing {
		assert.Contains(t, p.exits(1).stderr.String(), "no worker answers on task queue "+s.queue)
	}

	s.withWorker(pollkeeper.Config{})
	for _, name := range []string{"wait", "watch", "group", "signalled", "cancelled"} {
		assert.Equal(t, spec.Cancelled, s.result(id(name)).Outcome, name)
	}
	assert.NotEqual(t, spec.Cancelled, s.result(id("attached")).Outcome)
	assert.Zero(t, job.requests())
}
