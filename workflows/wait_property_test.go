package workflows_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pollkeeper/pollkeeper/spec"
)

// seedRapid makes properties repeatable, unless -rapid.seed picks another seed.
func seedRapid(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
}

// move is a reply, and what it truly says of the job: "success", "other", "same" for a 304, or nothing.
type move struct {
	reply
	says string
}

var moves = []move{
	{crash, ""},
	{unavailable, ""},
	{running.with("ETag", "running"), "other"},
	{done.with("ETag", "done"), "success"},
	{reply{status: 304}, "same"},
	{reset, ""},
	{queued, "other"},
	{done, "success"},
	{reply{status: 500, body: done.body}, ""},
	{reply{status: 429, body: done.body}.with("Retry-After", "20"), ""},
	{reply{status: 404, body: done.body}.with("ETag", "done"), "other"},
	{reply{body: `{"s": "done"`}.with("ETag", "done"), "other"},
	{reply{body: `{"s": ["done"]}`}, "other"},
	{done.with("Link", `<?page=2>; rel="next"`), "other"},
	{job("not done"), "other"},
	{failed, "other"},
}

// successesInARow counts, from the API's side, the successes that it ended on.
func successesInARow(played []move, requests []request) (count int) {
	for i, r := range requests {
		switch says, etag := played[i].says, r.Header.Get("If-None-Match"); {
		case says == "success", says == "same" && etag == "done":
			count++
		case says == "other", says == "same" && etag != "":
			count = 0
		}
	}
	return count
}

func TestNoScriptOverspendsOrFakesASuccess(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(most int, name string) int { return rapid.IntRange(1, most).Draw(t, name) }
		polls, requests, cents, budgetCents := 13-upTo(12, "polls"), 21-upTo(20, "requests"), upTo(9, "cents"), 100-upTo(99, "budget")
		confirmations := upTo(3, "confirmations")
		loop := rapid.SliceOfN(rapid.SampledFrom(moves), 1, 20).Draw(t, "moves")

		var played []move
		h := newHarness(t, func(r request) reply {
			played = append(played, loop[r.index%len(loop)])
			return played[r.index].reply
		})
		h.runLength = time.Duration(upTo(30, "run length")) * time.Second
		receipt := h.run(spec.KindWait, jobSpec+fmt.Sprintf(
			"confirmations: %d\nretry: {attempts: %d}\ncost: 0.%02d\nbudget: {polls: %d, requests: %d, cost: 0.%02d}",
			confirmations, upTo(12, "attempts"), cents, polls, requests, budgetCents))

		spent := receipt.Spent
		require.LessOrEqual(t, spent.Polls, polls)
		require.LessOrEqual(t, spent.Requests, min(requests, budgetCents/cents))
		require.Equal(t, float64(spent.Requests*cents)/100, spent.Cost)
		require.LessOrEqual(t, len(h.requests), spent.Requests)
		if spent.Exact {
			require.Len(t, h.requests, spent.Requests)
		}
		if receipt.Outcome == spec.Satisfied {
			require.GreaterOrEqual(t, successesInARow(played, h.requests), confirmations)
		}
	})
}
