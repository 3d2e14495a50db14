package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestEachOutcomeHasItsExitCode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		exit    int
		outcome spec.Outcome
		reason  spec.Reason
		reply   http.HandlerFunc
		adjust  func(*spec.Wait)
	}{
		{0, spec.Satisfied, spec.ReasonState, state("done"), func(*spec.Wait) {}},
		{3, spec.TargetFailed, spec.ReasonState, state("failed"), func(*spec.Wait) {}},
		{4, spec.BudgetExhausted, spec.ReasonDeadline, state("running"), func(w *spec.Wait) { w.Budget.Time = spec.Duration(time.Second) }},
		{5, spec.ObservationError, spec.ReasonUnauthorized, code(401), func(*spec.Wait) {}},
		{6, spec.HandedOff, spec.ReasonStalled, state("running"), func(w *spec.Wait) { w.StallAfter = w.Poll.Every }},
	} {
		t.Run(string(c.outcome), func(t *testing.T) {
			t.Parallel()
			wait := jobWait(newAPI(t, c.reply).url)
			c.adjust(&wait)
			requireEnding(t, launch(t, "run", specFile(t, wait), "--json").exits(c.exit).receipt(), c.outcome, c.reason)
		})
	}
}

func TestASignalCancelsAndStillGivesTheReceipt(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			gate := newGate()
			p := launch(t, "wait", newAPI(t, gate.before(code(200))).url, "--json")
			receive(t, gate.reached)
			requireEnding(t, p.signal(signal).exits(130).receipt(), spec.Cancelled, spec.ReasonRequested)
		})
	}
}

func TestABadSpecExits2BeforeAnyRequest(t *testing.T) {
	t.Parallel()
	job := newAPI(t, state("done"))
	file := writeFile(t, "spec.yaml", "kind: wait\nurl: "+job.url+"\nstate: .status\nsucces: [done]\n")

	p := launch(t, "run", file).exits(2)

	assert.Regexp(t, `line 4.*succes\b.*success`, p.stderr.String())
	assert.Empty(t, p.stdout.String())
	assert.Zero(t, job.requests())
}

func TestAnAddressThatIsNotTemporalExits1WithNoFallback(t *testing.T) {
	t.Parallel()
	job := newAPI(t, code(200))
	address := strings.TrimPrefix(newAPI(t, code(404)).url, "http://")

	p := launch(t, "wait", job.url, "--address", address).exits(1)

	assert.Contains(t, p.stderr.String(), address)
	assert.Zero(t, job.requests())
}

func TestADetachedRunIsSteeredByLaterCommands(t *testing.T) {
	t.Parallel()
	file := specFile(t, idleWait(newAPI(t, state("queued")).url))
	_, _ = shared.binary() // before the stage's clock starts; launch reports a failure
	s := newStage(t).withWorker(pollkeeper.Config{})
	command := func(args ...string) *process { return onStage(s, args...) }

	id := strings.TrimSpace(command("run", file, "--detach").exits(0).stdout.String())
	s.until(id, observed)
	assert.Contains(t, command("status", id).exits(0).stdout.String(), "queued")
	command("cancel", id).exits(0)

	requireEnding(t, command("attach", id, "--json").exits(130).receipt(), spec.Cancelled, spec.ReasonRequested)
}

func TestAKilledWaitResumesWithinItsBudget(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		afterwards string
		exit       int
		outcome    spec.Outcome
		reason     spec.Reason
		states     []string
	}{
		{"done", 0, spec.Satisfied, spec.ReasonState, []string{"queued", "running", "done"}},
		{"running", 4, spec.BudgetExhausted, spec.ReasonRequests, []string{"queued", "running"}},
	} {
		t.Run(string(c.outcome), func(t *testing.T) {
			t.Parallel()
			gate := newGate()
			job := newAPI(t, state("queued"), state("running"), gate.before(state("running")), state(c.afterwards))
			wait := jobWait(job.url)
			wait.Budget.Requests = 12
			args := []string{"run", specFile(t, wait), "--state", filepath.Join(t.TempDir(), "state"), "--json"}
			first := launch(t, args...)
			receive(t, gate.reached)
			first.signal(os.Kill).exits(-1)

			receipt := launch(t, args...).exits(c.exit).receipt()

			requireEnding(t, receipt, c.outcome, c.reason)
			assert.Equal(t, c.states, statesOf(receipt.Transitions), "what the first process saw is kept")
			assert.False(t, receipt.Spent.Exact, "nobody knows whether the request in flight arrived")
			assertCovers(t, receipt.Spent, job.requests(), wait.Budget.Requests)
		})
	}
}

func TestSteeringAStateDirectoryWithNoProcessMakesNoRequest(t *testing.T) {
	t.Parallel()
	for name, killedInFlight := range map[string]bool{"a poll is due": false, "a request was in flight": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gate, dir := newGate(), filepath.Join(t.TempDir(), "state")
			job := newAPI(t, gate.before(state("running")))
			wait := idleWait(job.url)
			wait.ID = "job"
			steer := func(command string) *process { return launch(t, command, "job", "--state", dir, "--json").exits(0) }
			owner := launch(t, "run", specFile(t, wait), "--state", dir)
			receive(t, gate.reached)
			if !killedInFlight {
				gate.open()
				steer("pause") // This returns once the reply is recorded.
			}
			owner.signal(os.Kill).exits(-1)

			steer("poll-now")
			receipt := steer("hand-off").receipt()

			requireEnding(t, receipt, spec.HandedOff, spec.ReasonRequested)
			assert.Equal(t, 1, job.requests())
			assert.Equal(t, 1, receipt.Spent.Requests)
			assert.Equal(t, !killedInFlight, receipt.Spent.Exact)
		})
	}
}
