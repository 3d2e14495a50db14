package outcome_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestWhichEndingWins(t *testing.T) {
	var (
		complete      = outcome.End(spec.Satisfied, spec.ReasonComplete, "")
		polls         = outcome.End(spec.BudgetExhausted, spec.ReasonPolls, "")
		deadline      = outcome.End(spec.BudgetExhausted, spec.ReasonDeadline, "")
		refused       = outcome.End(spec.ObservationError, spec.ReasonUnauthorized, "")
		undeliverable = outcome.End(spec.HandedOff, spec.ReasonUndeliverable, "")
		handedOff     = outcome.End(spec.HandedOff, spec.ReasonRequested, "")
		cancelled     = outcome.Cancelled()
	)
	for i, row := range []struct{ current, next, inAWatch *outcome.Ending }{
		{nil, polls, polls},
		{polls, nil, polls},
		{complete, refused, complete},
		{refused, complete, refused},
		{complete, cancelled, cancelled},
		{undeliverable, handedOff, handedOff},
		{handedOff, cancelled, cancelled},
		{complete, undeliverable, undeliverable},
		{polls, undeliverable, undeliverable},
		{cancelled, undeliverable, cancelled},
		{deadline, undeliverable, deadline},
		{complete, deadline, deadline},
		{polls, deadline, polls},
	} {
		assert.Same(t, row.inAWatch, outcome.Choose(spec.KindWatch, row.current, row.next), "row %d", i)
		if row.current != nil {
			assert.Same(t, row.current, outcome.Choose(spec.KindWait, row.current, row.next), "row %d", i)
		}
	}
}
