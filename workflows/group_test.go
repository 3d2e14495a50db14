package workflows_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// timedJobs answers /STATE/SECONDS as running until that time, and then with that state.
func timedJobs(r request) reply {
	state, after, _ := strings.Cut(r.URL.Path[1:], "/")
	switch seconds, _ := strconv.Atoi(after); {
	case r.at < time.Duration(seconds)*time.Second:
		return running
	case state == "forbidden":
		return reply{status: 403}
	}
	return job(state)
}

// groupSpec names its members a, b, c and so on.
func groupSpec(fields string, paths ...string) string {
	source := fields + "\nwaits:\n"
	for i, path := range paths {
		source += fmt.Sprintf("  %c: {url: 'https://ci.test/%s', state: .s, success: [done], failure: [failed], output: ., poll: {every: 10s, jitter: 0}}\n", 'a'+i, path)
	}
	return source
}

func memberOutcomes(receipt spec.Receipt) string {
	var outcomes []string
	for i := range len(receipt.Members) {
		outcomes = append(outcomes, string(receipt.Members[fmt.Sprintf("%c", 'a'+i)].Outcome))
	}
	return strings.Join(outcomes, " ")
}

func TestAGroupEndsAsSoonAsItsAnswerIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		fields, paths            string
		ending, members, decider string
		seconds                  float64
	}{
		"all succeed":          {"", "done/30 done/10", "satisfied state", "satisfied satisfied", "a", 30},
		"all, one fails":       {"", "done/0 failed/20 done/90", "target_failed state", "satisfied target_failed cancelled", "b", 20},
		"all, one is unseen":   {"", "done/90 forbidden/10", "observation_error unauthorized", "cancelled observation_error", "b", 10},
		"any, after a failure": {"need: any", "failed/0 done/20 done/90", "satisfied state", "target_failed satisfied cancelled", "b", 20},
		"any, none succeeds":   {"need: any", "failed/30 forbidden/10", "target_failed state", "target_failed observation_error", "a", 30},
		"the deadline":         {"budget: {time: 45s}", "done/0 done/90", "budget_exhausted deadline", "satisfied budget_exhausted", "b", 45},
		"the last look":        {"budget: {time: 45s}", "done/0 done/42", "satisfied state", "satisfied satisfied", "b", 43},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, timedJobs)
			receipt := h.run(spec.KindGroup, groupSpec(c.fields, strings.Fields(c.paths)...))
			assert.Equal(t, c.ending, ended(receipt), receipt.Message)
			assert.Equal(t, c.members, memberOutcomes(receipt))
			assert.Contains(t, receipt.Message, c.decider+" decided it")
			assert.InDelta(t, c.seconds, receipt.Spent.Time.Std().Seconds(), 2.5)
			if assert.GreaterOrEqual(t, receipt.Spent.Requests, len(h.requests)); receipt.Spent.Exact {
				assert.Len(t, h.requests, receipt.Spent.Requests)
			}
		})
	}
}

func TestACancelledGroupKeepsItsMembersReceipts(t *testing.T) {
	h := newHarness(t, timedJobs)
	var live spec.Status
	h.at(15*time.Second, func() { live = h.status(); h.env.CancelWorkflow() })
	receipt := h.run(spec.KindGroup, groupSpec("", "done/0", "done/90"))

	assert.Equal(t, "cancelled requested", ended(receipt))
	assert.Equal(t, "satisfied cancelled", memberOutcomes(receipt))
	assert.Nil(t, live.Members["b"].Receipt)
	require.NotNil(t, live.Members["a"].Receipt)
	assert.Empty(t, live.Members["a"].Receipt.Warnings, "a small output is over no limit")
}

func TestAGroupFailsItsWorkflowOnlyIfUnsatisfied(t *testing.T) {
	h := newHarness(t, timedJobs)
	err := h.execute(spec.KindGroup, h.input(spec.KindGroup, groupSpec("fail_workflow: true", "done/0", "failed/10")))
	require.Error(t, err)
	var receipt spec.Receipt
	require.NoError(t, wire.RecoverReceipt(err, &receipt))
	assert.Equal(t, "satisfied target_failed", memberOutcomes(receipt))

	assert.Equal(t, "satisfied state", ended(newHarness(t, timedJobs).run(spec.KindGroup, groupSpec("fail_workflow: true", "done/0"))))
}

func TestABadMemberFailsTheGroupBeforeAnyRequest(t *testing.T) {
	h := newHarness(t, timedJobs)
	err := h.execute(spec.KindGroup, json.RawMessage(`{"waits": {"a": {"url": "https://ci.test/done/0"}, "b": {"url": "nowhere"}}}`))
	require.ErrorContains(t, err, "waits.b.url")
	assert.Empty(t, h.requests)
}

func bulkyJobs(r request) reply {
	answer := timedJobs(r)
	answer.body = strings.TrimSuffix(answer.body, "}") + `, "log": "` + strings.Repeat("x", 250<<10) + `"}`
	return answer
}

func TestOutputsPastAGroupsLimitAreLeftOutAndTheOutcomeStands(t *testing.T) {
	receipt := newHarness(t, bulkyJobs).run(spec.KindGroup, groupSpec("", strings.Fields(strings.Repeat("done/0 ", 5))...))
	assert.Equal(t, "satisfied state", ended(receipt))
	assert.Greater(t, len(receipt.Members["d"].Output), 250<<10)
	assert.True(t, receipt.Members["e"].OutputOmitted)
	assert.Equal(t, []string{"the output of e was left out"}, receipt.Warnings)
}

func TestTheWinnersOutputComesBeforeThoseOfCancelledMembers(t *testing.T) {
	receipt := newHarness(t, bulkyJobs).run(spec.KindGroup, groupSpec("need: any", "done/90", "done/90", "done/90", "done/90", "done/10"))
	assert.Equal(t, spec.Satisfied, receipt.Members["e"].Outcome)
	assert.False(t, receipt.Members["e"].OutputOmitted)
}
