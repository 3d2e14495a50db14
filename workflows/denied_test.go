package workflows_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestARefusalIsGivenTimeToPassOnceAPollHasBeenComplete(t *testing.T) {
	const job = healthSpec + "poll: {every: 1m, jitter: 0}\nstate: .s\nsuccess: [done]\n"
	ok, running, done := listing("a"), reply{body: `{"s": "running"}`}, reply{body: `{"s": "done"}`}
	unauthorized, forbidden := reply{status: 401}, reply{status: 403}
	for name, row := range map[string]struct {
		kind     spec.Kind
		source   string
		replies  []reply
		ending   string
		requests int
	}{
		"a watch outlives each":         {spec.KindWatch, eachMinute + "budget: {polls: 5}", []reply{ok, unauthorized, forbidden, notFound, ok}, "budget_exhausted polls", 5},
		"but not for ever":              {spec.KindWatch, eachMinute, []reply{ok, forbidden}, "observation_error unauthorized", 17},
		"a complete poll starts again":  {spec.KindWatch, eachMinute + "retry: {denied_for: 90s}", []reply{ok, notFound, notFound, ok, notFound}, "observation_error not_found", 7},
		"the first poll has no grace":   {spec.KindWatch, eachMinute, []reply{unauthorized}, "observation_error unauthorized", 1},
		"nor has a status called fatal": {spec.KindWatch, eachMinute + "statuses: {404: fatal}", []reply{ok, notFound}, "observation_error not_found", 2},
		"nor has a 400":                 {spec.KindWatch, eachMinute, []reply{ok, {status: 400}}, "observation_error http_status", 2},
		"they count as failed polls":    {spec.KindWatch, eachMinute + "retry: {give_up_after: 2}", []reply{ok, forbidden}, "observation_error unreachable", 3},
		"a wait has none by default":    {spec.KindWait, job, []reply{running, forbidden}, "observation_error unauthorized", 2},
		"a wait may ask for it":         {spec.KindWait, job + "retry: {denied_for: 10m}", []reply{running, forbidden, notFound, notFound, notFound, done}, "satisfied state", 6},
		"its job disappears after it":   {spec.KindWait, job + "retry: {denied_for: 5m}", []reply{running, notFound}, "observation_error disappeared", 7},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, script(row.replies...))
			receipt := h.run(row.kind, row.source)
			assert.Equal(t, row.ending, ended(receipt), receipt.Message)
			assert.Len(t, h.requests, row.requests)
		})
	}
}

func TestAWaitsFinalPollSendsNoValidators(t *testing.T) {
	h := newHarness(t, func(r request) reply {
		if r.index == 0 {
			return reply{body: `{"s": "running"}`}.with("ETag", `"never changes"`)
		} else if r.Header.Get("If-None-Match") != "" {
			return reply{status: 304}
		}
		return reply{body: `{"s": "done"}`}
	})
	receipt := h.run(spec.KindWait, healthSpec+"state: .s\nsuccess: [done]\npoll: {every: 25s, jitter: 0}\nbudget: {time: 1m}")
	assert.Equal(t, "satisfied state", ended(receipt))
	assert.Equal(t, []int{0, 25, 50, 58}, h.seconds())
}
