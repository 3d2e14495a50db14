package workflows_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	jobStates = "state: .s\nsuccess: [done]\nfailure: [failed]\n" + tenSeconds
	keyless   = "submit: {url: https://ci.test/jobs, poll_url: $headers.location}\n" + jobStates
	keyed     = "submit: {url: https://ci.test/jobs, poll_url: $headers.location, idempotency_header: Key}\n" + jobStates
	abandons  = "abandon: {}\n"
)

var accepted = reply{status: 202}.with("Location", "/jobs/7")

// methods returns the first letter of each request's method.
func (h *harness) methods() (letters string) {
	for _, r := range h.requests {
		letters += r.Method[:1]
	}
	return letters
}

func TestAJobFromSubmitToAbandon(t *testing.T) {
	const twoPolls = abandons + "budget: {polls: 2}\n"
	for _, tc := range []struct {
		name, source string
		replies      []reply
		want, sent   string
		polls        int
		abandoned    bool
		warning      string
	}{
		{"passes", keyless + abandons, []reply{accepted, running, done}, "satisfied state", "PGG", 2, false, ""},
		{"fails", keyless + abandons, []reply{accepted, failed}, "target_failed state", "PG", 1, false, ""},
		{"throttled", keyless, []reply{{status: 429}, accepted, done}, "satisfied state", "PPG", 1, false, ""},
		{"a 503 with no key", keyless, []reply{unavailable}, "observation_error submit_unknown", "P", 0, false, "may have started"},
		{"a crash with no key", keyless, []reply{crash}, "observation_error submit_unknown", "P", 0, false, "may have started"},
		{"doubts with a key", keyed, []reply{reset, crash, {status: 409}, unavailable, accepted, done}, "satisfied state", "PPPPPG", 1, false, ""},
		{"a conflict at the first try", keyed, []reply{{status: 409}}, "observation_error http_status", "P", 0, false, ""},
		{"refused after a doubt", keyed, []reply{reset, {status: 422}}, "observation_error http_status", "PP", 0, false, "may have started"},
		{"no job to abandon", keyed + abandons + "budget: {requests: 4}", []reply{reset}, "budget_exhausted requests", "PP", 0, false, "may have started"},

		{"out of requests", keyless + abandons + "budget: {requests: 6}", []reply{accepted, running}, "budget_exhausted requests", "PGGGGD", 3, true, ""},
		{"out of money", keyless + abandons + "cost: 0.1\nbudget: {cost: 0.45}", []reply{accepted, running}, "budget_exhausted cost", "PGGD", 1, true, ""},
		{"out of time", keyless + abandons + "budget: {time: 15s}", []reply{accepted, running}, "budget_exhausted deadline", "PGGGGD", 3, true, ""},
		{"with no submit", jobSpec + twoPolls, []reply{running}, "budget_exhausted polls", "GGGD", 2, true, ""},
		{"passed at the last look", keyless + twoPolls, []reply{accepted, running, running, done}, "satisfied state", "PGGG", 2, false, ""},
		{"failed at the last look", keyless + twoPolls, []reply{accepted, running, running, failed}, "target_failed state", "PGGG", 2, false, ""},
		{"passed, but not confirmed", keyless + twoPolls + "confirmations: 2", []reply{accepted, running, running, done}, "budget_exhausted polls", "PGGG", 2, false, ""},
		{"confirmed by the last look", keyless + twoPolls + "confirmations: 2", []reply{accepted, running, done}, "satisfied state", "PGGG", 2, false, ""},
		{"passed, with a result to fetch", keyless + twoPolls + `result: '"/file"'`, []reply{accepted, running, running, done}, "budget_exhausted polls", "PGGG", 2, false, ""},
		{"the last look fails", keyless + twoPolls, []reply{accepted, running, running, {status: 400}, {status: 204}}, "budget_exhausted polls", "PGGGD", 2, true, ""},
		{"the abandon is tried again", keyless + twoPolls, []reply{accepted, running, running, running, unavailable, crash, {status: 202}}, "budget_exhausted polls", "PGGGDDD", 2, true, ""},
		{"but not past the budget", keyless + abandons + "budget: {requests: 4}", []reply{accepted, running, running, unavailable}, "budget_exhausted requests", "PGGD", 1, false, "no further request"},
		{"the abandon is refused", keyless + twoPolls, []reply{accepted, running, running, running, notFound}, "budget_exhausted polls", "PGGGD", 2, false, "HTTP 404"},
		{"a long pause for polls", keyless + abandons, []reply{accepted, running.with("Retry-After", "7200"), {status: 204}}, "budget_exhausted deadline", "PGD", 1, true, ""},
		{"a long pause for all", keyless + abandons, []reply{accepted, reply{status: 429}.with("Retry-After", "7200")}, "budget_exhausted deadline", "PG", 1, false, "pacing"},
		{"an unreadable job is left alone", keyless + abandons, []reply{accepted, {status: 400}}, "observation_error http_status", "PG", 1, false, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := newHarness(t, script(tc.replies...))
			h.runLength = 3 * time.Second
			receipt := h.run(spec.KindWait, tc.source)
			assert.Equal(t, tc.want, ended(receipt), receipt.Message)
			assert.Equal(t, tc.sent, h.methods())
			assert.Equal(t, [2]int{tc.polls, len(tc.sent)}, [2]int{receipt.Spent.Polls, receipt.Spent.Requests})
			if strings.Contains(tc.sent, "G") {
				assert.Equal(t, &spec.Job{URL: h.requests[len(tc.sent)-1].URL.String(), Abandoned: tc.abandoned}, receipt.Job)
			} else {
				assert.Nil(t, receipt.Job)
			}
			if tc.warning == "" {
				assert.Empty(t, receipt.Warnings)
			} else {
				assert.Contains(t, strings.Join(receipt.Warnings, "\n"), tc.warning)
			}
		})
	}
}

func TestACancelAbandonsOnlyAJobThatRuns(t *testing.T) {
	for last, sent := range map[string]string{"running": "PGGD", "done": "PGG"} {
		h := newHarness(t, script(accepted, running, job(last)))
		h.at(5*time.Second, func() { h.env.CancelWorkflow() })
		assert.Equal(t, "cancelled requested", ended(h.run(spec.KindWait, keyless+abandons)))
		assert.Equal(t, sent, h.methods())
	}
}

func TestTheStatusSaysUntilWhenAJobIsBeingSubmitted(t *testing.T) {
	h := newHarness(t, script(reply{status: 429}.with("Retry-After", "30"), accepted, running))
	var before, after spec.Status
	h.at(10*time.Second, func() { before = h.status() })
	h.at(45*time.Second, func() { after = h.status(); h.env.CancelWorkflow() })
	h.run(spec.KindWait, keyless)
	assert.True(t, before.Submitting)
	assert.False(t, after.Submitting)
}

func TestTheStatusSaysWhenAJobIsBeingAbandoned(t *testing.T) {
	h := newHarness(t, script(accepted, running, running, reply{status: 429}.with("Retry-After", "30"), reply{status: 204}))
	var before, during spec.Status
	h.at(4*time.Second, func() { before = h.status(); h.env.CancelWorkflow() })
	h.at(20*time.Second, func() { during = h.status() })
	receipt := h.run(spec.KindWait, keyless+abandons)
	const url = "https://ci.test/jobs/7"
	assert.Equal(t, []*spec.Job{{URL: url}, {URL: url, Abandoning: true}, {URL: url, Abandoned: true}}, []*spec.Job{before.Job, during.Job, receipt.Job})
}

func TestAGroupNamesTheMembersThatMayHaveLeftAJobRunning(t *testing.T) {
	h := newHarness(t, func(r request) reply {
		switch {
		case r.Method == http.MethodDelete && r.URL.Path == "/stuck":
			return reply{status: 403}
		case r.Method == http.MethodPost:
			return reset
		}
		return running
	})
	h.at(5*time.Second, func() { h.env.CancelWorkflow() })
	receipt := h.run(spec.KindGroup, `
need: any
waits:
  stopped: {url: https://ci.test/stopped, state: .s, success: [done], abandon: {}}
  stuck: {url: https://ci.test/stuck, state: .s, success: [done], abandon: {}}
  unknown: {submit: {url: https://ci.test/jobs, poll_url: .url}}`)
	assert.True(t, receipt.Members["stopped"].Job.Abandoned)
	assert.Equal(t, []string{"these waits may have left a job running: stuck, unknown"}, receipt.Warnings)
}

func TestTheLastLookReadsEveryPage(t *testing.T) {
	first := reply{body: `[{"s": "done"}]`}.with("Link", `<?page=2>; rel="next"`)
	h := newHarness(t, script(accepted, first, reply{body: `[{"s": "running"}]`}, first, reply{body: `[{"s": "failed"}]`}))
	receipt := h.run(spec.KindWait, strings.Replace(keyless, "state: .s", "items: .\nstate: last.s", 1)+abandons+"budget: {polls: 1}")
	assert.Equal(t, "target_failed state", ended(receipt))
	assert.Equal(t, "PGGGG", h.methods())
}

func TestAKeyIsNotTrustedForLong(t *testing.T) {
	h := newHarness(t, script(reset))
	receipt := h.run(spec.KindWait, keyed+"budget: {time: 2d}\nretry: {initial: 25m, max: 25m, jitter: 0.01}")
	assert.Equal(t, "observation_error submit_unknown", ended(receipt))
	assert.Equal(t, "PPP", h.methods())
}

func TestWhatIsKeptReachesPollsAndTheAbandon(t *testing.T) {
	var sent []string
	h := newHarness(t, func(r request) reply {
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, fmt.Sprintf("%s %s %s %s", r.Method, r.URL.Path, r.Header.Get("Target"), body))
		return reply{body: `{"id": 90071992547409931, "s": {"90071992547409931": "running", "1": "done"}}`}
	})
	h.runLength = time.Second
	receipt := h.run(spec.KindWait, `
submit: {url: https://ci.test/start, method: put, headers: {target: start}, body: '{q: 1}', keep: .id}
url: https://ci.test/status
headers: {Target: status}
method: POST
read_only: true
body: '{id: $job}'
state: .s[$job | tostring]
success: [done]
abandon: {method: POST, url: '"stop/\(.id)"', body: $job}
budget: {polls: 1}`)
	assert.Equal(t, "running", receipt.Last.State)
	const poll = `POST /status status {"id":90071992547409931}`
	assert.Equal(t, []string{`PUT /start start {"q":1}`, poll, poll, "POST /stop/90071992547409931 status 90071992547409931"}, sent)
}

func TestAJobIsNotStartedIfItCouldNotBeStopped(t *testing.T) {
	t.Setenv("CI_TOKEN", "secret")
	h := newHarness(t, script(accepted))
	h.config.Credentials = map[string]activities.Credential{
		"ci": {Origins: []string{"https://ci.test"}, Methods: []string{"GET", "POST"}, Bearer: &activities.Secret{Env: "CI_TOKEN"}},
	}
	receipt := h.run(spec.KindWait, keyless+abandons+"credential: ci")
	assert.Equal(t, "observation_error refused", ended(receipt))
	assert.Contains(t, receipt.Message, "does not list DELETE")
	assert.Contains(t, receipt.Message, "started no job")
	assert.Empty(t, h.requests)
}

func TestAzureFollowsTheHeaderThatItsSubmitGives(t *testing.T) {
	both := reply{status: 202, headers: map[string]string{"Azure-AsyncOperation": "/operation", "Location": "/location"}}
	location := reply{status: 202}.with("Location", "/location")
	for _, tc := range []struct {
		replies    []reply
		path, want string
	}{
		{[]reply{both, {body: `{"status": "InProgress"}`}, {body: `{"status": "Succeeded"}`}}, "/operation", "satisfied state"},
		{[]reply{both, {body: `{}`}}, "/operation", "observation_error unknown_state"},
		{[]reply{location, {status: 202}, {status: 204}}, "/location", "satisfied state"},
		{[]reply{location, {body: `{"name": "vm"}`}}, "/location", "satisfied state"},
		{[]reply{location, {body: `{"status": "Failed"}`}}, "/location", "target_failed state"},
		{[]reply{location, {body: `<html>Sign in</html>`}}, "/location", "observation_error unknown_state"},
		{[]reply{{status: 201}, {body: `{"properties": {"provisioningState": "Succeeded"}}`}}, "/vm", "satisfied state"},
	} {
		h := newHarness(t, script(tc.replies...))
		receipt := h.run(spec.KindWait, "preset: azure-operation\nsubmit: {url: 'https://azure.test/vm?api-version=1', method: PUT}\nunknown_for: 0s")
		assert.Equal(t, tc.want, ended(receipt), receipt.Message)
		assert.Equal(t, tc.path, h.requests[1].URL.Path)
	}
}

// submitMove is a reply to a submit, and whether the API started a job before it gave that.
type submitMove struct {
	reply
	starts bool
}

var submitMoves = []submitMove{
	{crash, true}, {crash, false}, {reset, true}, {reset, false}, {unavailable, true}, {unavailable, false},
	{reply{status: 408}, true}, {reply{status: 429}, false}, {reply{status: 409}, false}, {accepted, true},
	{reply{status: 302}.with("Location", "/jobs/7"), true}, {reply{status: 307}.with("Location", "/jobs"), false},
	{reply{body: `{"id"`}, true}, {reply{status: 202}, true},
}

func TestNoScriptStartsAJobTwiceOrLosesOneInSilence(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		submits := rapid.SliceOfN(rapid.SampledFrom(submitMoves), 0, 5).Draw(t, "submits")
		later := rapid.SliceOfN(rapid.SampledFrom(moves), 1, 8).Draw(t, "later replies")
		budget := rapid.IntRange(3, 12).Draw(t, "requests")
		jobs, stopped := map[string]bool{}, false
		h := newHarness(t, func(r request) reply {
			if r.Method != http.MethodPost {
				answer := later[r.index%len(later)].reply
				stopped = stopped || r.Method == http.MethodDelete && answer.status == 0 && answer.err == nil && !answer.crash
				return answer
			}
			move := append(submits, submitMove{accepted, true})[min(r.index, len(submits))]
			if key := r.Header.Get("Key"); move.starts && key == "" {
				jobs[fmt.Sprint(r.index)] = true
			} else if move.starts {
				jobs[key] = true
			}
			return move.reply
		})
		h.runLength = time.Duration(rapid.IntRange(1, 20).Draw(t, "run length")) * time.Second
		h.at(time.Duration(rapid.IntRange(1, 200).Draw(t, "cancel"))*time.Second, func() { h.env.CancelWorkflow() })
		receipt := h.run(spec.KindWait, rapid.SampledFrom([]string{keyed, keyless}).Draw(t, "spec")+abandons+fmt.Sprintf("budget: {requests: %d}", budget))

		require.LessOrEqual(t, len(jobs), 1)
		require.LessOrEqual(t, len(h.requests), receipt.Spent.Requests)
		require.LessOrEqual(t, receipt.Spent.Requests, budget)
		if receipt.Job == nil {
			require.True(t, len(jobs) == 0 || len(receipt.Warnings) > 0, "a job runs, and the receipt does not say so")
			return
		}
		require.Equal(t, stopped, receipt.Job.Abandoned)
		if gaveUp := receipt.Outcome == spec.Cancelled || receipt.Outcome == spec.BudgetExhausted; gaveUp && !stopped && len(receipt.Warnings) == 0 {
			require.Contains(t, []spec.Class{spec.ClassSuccess, spec.ClassFailure}, receipt.Last.Class, "a job was left running in silence")
		}
	})
}
