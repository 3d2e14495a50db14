package workflows_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

const resultSpec = jobSpec + tenSeconds + "result: .at\noutput: .n\n"

func doneAt(location string) reply {
	return reply{body: `{"s": "done", "n": 1, "at": ` + location + `}`}
}

func TestAResultIsFetchedAfterSuccess(t *testing.T) {
	ready, rows := doneAt(`"out/7"`), reply{body: `{"n": 2}`}
	for name, c := range map[string]struct {
		fields         string
		replies        []reply
		ending, output string
		requests       int
	}{
		"null skips it":          {"", []reply{doneAt("null")}, "satisfied state", "1", 1},
		"within the last poll":   {"budget: {polls: 2}", []reply{running, ready, rows}, "satisfied state", "2", 3},
		"after confirmations":    {"confirmations: 2", []reply{ready, ready, rows}, "satisfied state", "2", 3},
		"it is retried":          {"", []reply{ready, unavailable, reset, rows}, "satisfied state", "2", 4},
		"not for a failed job":   {"", []reply{{body: `{"s": "failed", "n": 1, "at": "out"}`}}, "target_failed state", "1", 1},
		"it is gone":             {"", []reply{ready, notFound}, "observation_error not_found", "null", 2},
		"statuses are the job's": {"statuses: {404: success}", []reply{ready, notFound}, "observation_error not_found", "null", 2},
		"its tries run out":      {"retry: {attempts: 2}", []reply{ready, unavailable}, "observation_error unreachable", "null", 3},
		"it is no URL":           {"", []reply{doneAt("7")}, "observation_error unknown_state", "1", 1},
		"it is not HTTP":         {"", []reply{doneAt(`"s3://bucket/7"`)}, "observation_error unknown_state", "1", 1},
		"no request is left":     {"budget: {requests: 1}", []reply{ready, rows}, "budget_exhausted requests", "null", 1},
		"no time is left":        {"budget: {time: 1m}", []reply{ready.with("Retry-After", "600"), rows}, "budget_exhausted deadline", "null", 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, script(c.replies...))
			receipt := h.run(spec.KindWait, resultSpec+c.fields)
			assert.Equal(t, c.ending, ended(receipt), receipt.Message)
			assert.JSONEq(t, c.output, string(receipt.Output))
			assert.Len(t, h.requests, c.requests)
			assert.Equal(t, c.requests, receipt.Spent.Requests)
			if receipt.Reason != spec.ReasonState {
				assert.Contains(t, receipt.Message, "succeeded")
			}
		})
	}
}

func TestAResultGetsTheCredentialOnlyOnItsOrigins(t *testing.T) {
	for location, want := range map[string]struct{ url, authorization string }{
		`"out/7"`:                      {"https://ci.test/out/7", "Bearer hush"},
		`"https://files.test/7?sig=x"`: {"https://files.test/7?sig=x", ""},
	} {
		h := newHarness(t, script(doneAt(location), reply{body: `{"n": 2}`}))
		token := func(context.Context) (string, error) { return "hush", nil }
		h.config.Credentials = map[string]activities.Credential{"ci": {Origins: []string{"https://ci.test"}, Bearer: &activities.Secret{Func: token}}}
		receipt := h.run(spec.KindWait, resultSpec+"credential: ci")

		require.Equal(t, "satisfied state", ended(receipt), receipt.Message)
		require.Len(t, h.requests, 2)
		assert.Equal(t, want.url, h.requests[1].URL.String())
		assert.Equal(t, want.authorization, h.requests[1].Header.Get("Authorization"))
	}
}
