package e2e

import (
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

// launchWorker starts "pollkeeper worker" on the stage's queue.
func (s *stage) launchWorker(variables []string, flags ...string) *process {
	s.t.Helper()
	return launchWith(s.t, variables, append([]string{"worker", "--address", shared.address, "--task-queue", s.queue}, flags...)...).logs("Started Worker")
}

func TestARunningShiftFollowsAReloadedConfig(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	var lastKey atomic.Value
	job := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		lastKey.Store(r.Header.Get("Authorization"))
		state("running")(w, r)
	})
	configWith := func(variable, more string) string {
		return fmt.Sprintf("{credentials: {api: {origins: [%q], bearer: {env: %s}}}, %s}", job.url, variable, more)
	}
	file := writeFile(t, "config.yaml", configWith("OLD", ""))
	w := s.launchWorker([]string{"OLD=old-key", "NEW=new-key"}, "--config", file)
	reload := func(config string) *process {
		require.NoError(t, os.WriteFile(file, []byte(config), 0o600))
		return w.signal(syscall.SIGHUP)
	}
	wait := jobWait(job.url)
	wait.Credential = "api"
	id := s.start(wait)
	s.awaitShift(id, job)
	shift := s.runningShift(id).GetActivityId()

	for complaint, config := range map[string]string{
		"store: cannot change while the worker runs": configWith("NEW", "store: {sqlite: other.db}"),
		"colour":   configWith("NEW", "colour: red"),
		"is empty": "",
	} {
		reload(config).logs(complaint)
		s.morePolls(job, 2)
		assert.Equal(t, "Bearer old-key", lastKey.Load(), complaint)
	}

	reload(configWith("NEW", "")).logs("Reloaded the config")
	s.morePolls(job, 2)
	assert.Equal(t, "Bearer new-key", lastKey.Load())
	assert.Equal(t, shift, s.runningShift(id).GetActivityId(), "the shift was not ended")

	reload(configWith("NEW", "network: {deny: [127.0.0.1]}"))
	receipt := s.result(id)
	assert.Equal(t, spec.ReasonRefused, receipt.Reason, receipt.Message)
	assertExact(t, receipt.Spent, job)
	w.signal(os.Interrupt).exits(0)
}

func TestAWorkerWithNoConfigOutlivesSIGHUP(t *testing.T) {
	t.Parallel()
	newStage(t).launchWorker(nil).signal(syscall.SIGHUP).logs("started without --config").signal(os.Interrupt).exits(0)
}
