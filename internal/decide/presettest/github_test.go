package presettest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// checkRun is a run of the check "test", unless it has a name. It starts at the minute of its ID and takes 30 seconds.
type checkRun struct {
	id, suite, app int
	name           string
	is             string // a conclusion, or queued or in_progress
	endsAt         int    // the minute, for a longer run
}

func (r checkRun) String() string {
	at := func(minute, second int) string { return fmt.Sprintf(`"2026-01-05T11:%02d:%02dZ"`, minute, second) }
	status, conclusion, started, completed := "completed", strconv.Quote(r.is), at(r.id, 0), at(cmp.Or(r.endsAt, r.id), 30)
	if r.is == "queued" || r.is == "in_progress" {
		status, conclusion, completed = r.is, "null", "null"
	}
	if r.is == "queued" {
		started = "null"
	}
	suite := "null"
	if r.suite != 0 {
		suite = fmt.Sprintf(`{"id":%d}`, r.suite)
	}
	return fmt.Sprintf(`{"id":%d,"name":%q,"app":{"id":%d},"check_suite":%s,"status":%q,"conclusion":%s,"started_at":%s,"completed_at":%s}`,
		r.id, cmp.Or(r.name, "test"), r.app, suite, status, conclusion, started, completed)
}

func checkRuns(runs ...checkRun) string {
	listed := make([]string, len(runs))
	for i, run := range runs {
		listed[i] = run.String()
	}
	return `{"check_runs":[` + strings.Join(listed, ",") + `]}`
}

func TestSupersededCheckRuns(t *testing.T) {
	failed, cancelled := checkRun{id: 1, suite: 1, is: "failure"}, checkRun{id: 1, suite: 1, is: "cancelled"}
	rerun, elsewhere := checkRun{id: 2, suite: 1, is: "success"}, checkRun{id: 2, suite: 2, is: "success"}
	w := waitFor(t, "github-checks")
	for name, tc := range map[string]struct {
		older, newer checkRun
		class        spec.Class
		detail       string
	}{
		"a rerun passes":                   {failed, rerun, "success", ""},
		"a rerun is queued":                {failed, checkRun{id: 2, suite: 1, is: "queued"}, "pending", "test: queued"},
		"a rerun fails":                    {checkRun{id: 1, suite: 1, is: "success"}, checkRun{id: 2, suite: 1, is: "failure"}, "failure", "test: failure"},
		"a rerun is skipped":               {failed, checkRun{id: 2, suite: 1, is: "skipped"}, "failure", "test: failure"},
		"a rerun is cancelled":             {failed, checkRun{id: 2, suite: 1, is: "cancelled"}, "failure", "test: failure, test: cancelled"},
		"a later suite skips it":           {cancelled, checkRun{id: 2, suite: 2, is: "skipped"}, "failure", "test: cancelled"},
		"both are skipped":                 {checkRun{id: 1, suite: 1, is: "skipped"}, checkRun{id: 2, suite: 1, is: "skipped"}, "success", ""},
		"another job passes":               {failed, checkRun{id: 2, suite: 1, name: "lint", is: "success"}, "failure", "test: failure"},
		"two jobs of one name overlap":     {checkRun{id: 1, suite: 1, is: "failure", endsAt: 5}, rerun, "failure", "test: failure"},
		"one of two such jobs still runs":  {checkRun{id: 1, suite: 1, is: "in_progress"}, rerun, "pending", "test: in_progress"},
		"another workflow passes":          {failed, elsewhere, "failure", "test: failure"},
		"the suites are not given":         {checkRun{id: 1, is: "failure"}, checkRun{id: 2, is: "success"}, "failure", "test: failure"},
		"a later suite replaces cancelled": {cancelled, elsewhere, "success", ""},
		"a later suite replaces stale":     {checkRun{id: 1, suite: 1, is: "stale"}, elsewhere, "success", ""},
		"a later suite may yet replace it": {cancelled, checkRun{id: 2, suite: 2, name: "build", is: "in_progress"}, "pending", "build: in_progress"},
		"a later suite ends without it":    {cancelled, checkRun{id: 2, suite: 2, name: "build", is: "success"}, "failure", "test: cancelled"},
		"its own suite still runs":         {cancelled, checkRun{id: 2, suite: 1, name: "vet", is: "queued"}, "failure", "test: cancelled, vet: queued"},
		"another app passes":               {cancelled, checkRun{id: 2, suite: 2, app: 7, is: "success"}, "failure", "test: cancelled"},
		"the newer run is the cancelled":   {checkRun{id: 1, suite: 1, is: "success"}, checkRun{id: 2, suite: 2, is: "cancelled"}, "failure", "test: cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, body := range []string{checkRuns(tc.older, tc.newer), checkRuns(tc.newer, tc.older)} {
				reading := read(t, w, 200, body)
				assert.Equal(t, tc.class, reading.Class, reading.Why)
				assert.Equal(t, tc.detail, reading.Detail)
				assert.Empty(t, reading.Warnings)
			}
		})
	}
}

func TestGitHubListsAreJudgedAcrossPages(t *testing.T) {
	for name, tc := range map[string]struct {
		preset, first, second string
		outcome               spec.Outcome
		detail                string
	}{
		"a failed check": {
			"github-checks", checkRuns(checkRun{id: 2, suite: 1, name: "lint", is: "success"}), checkRuns(checkRun{id: 1, suite: 1, is: "failure"}),
			spec.TargetFailed, "test: failure",
		},
		"a superseded check": {
			"github-checks", checkRuns(checkRun{id: 2, suite: 2, is: "success"}), checkRuns(checkRun{id: 1, suite: 1, is: "cancelled"}),
			spec.Satisfied, "",
		},
		"a failed status": {
			"github-status", jobs()["github-status"].sample, `{"statuses":[{"context":"deploy","state":"error"}]}`, spec.TargetFailed, "deploy: error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, spend := waitFor(t, tc.preset), meter.Meter{StartedAt: noon()}
			var machine wait.Machine
			var step wait.StepResult
			for requests := 0; step.Ending == nil; requests++ {
				require.Less(t, requests, 4, "two walks must be enough")
				request := machine.Task(w, noon())
				raw := source.Response{URL: request.URL, Status: 200, Body: []byte(tc.second)}
				if request.URL == w.URL {
					raw.Body, raw.Headers = []byte(tc.first), map[string]string{"link": `<?page=2>; rel="next"`}
				}
				attempt, reading := wait.Read(w, request, raw, noon())
				step = machine.Step(w, &spend, attempt, reading, noon())
			}
			assert.Equal(t, tc.outcome, step.Ending.Outcome)
			assert.Equal(t, tc.detail, machine.Last.Detail)
			assert.JSONEq(t, `"2/2 completed"`, string(machine.Last.Progress))
		})
	}
}
