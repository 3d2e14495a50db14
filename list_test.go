package pollkeeper

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestADeadWatchIsListedForAWeekOrUntilItRunsAgain(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2026, 1, 9, 0, 0, 0, 0, time.UTC)
	ended := func(kind spec.Kind, outcome spec.Outcome, reason spec.Reason, ago time.Duration) listed {
		return listed{wire.Memo{Summary: spec.Summary{ID: "a", Kind: kind, Outcome: outcome, Reason: reason}}, now.Add(-ago)}
	}
	died := ended(spec.KindWatch, spec.ObservationError, spec.ReasonUnauthorized, 6*day)
	for name, c := range map[string]struct {
		runs []listed
		want []string
	}{
		"unreadable":    {[]listed{died}, []string{"it ended as observation_error (unauthorized) at 2026-01-03T00:00:00Z"}},
		"undeliverable": {[]listed{died, ended(spec.KindWatch, spec.HandedOff, spec.ReasonUndeliverable, day)}, []string{"it ended as handed_off (undeliverable) at 2026-01-08T00:00:00Z"}},
		"running again": {[]listed{died, {Memo: wire.Memo{Summary: spec.Summary{ID: "a", Kind: spec.KindWatch, Running: true}}}}, []string{""}},
		"ran again":     {runs: []listed{died, ended(spec.KindWatch, spec.Cancelled, spec.ReasonRequested, day)}},
		"forgotten":     {runs: []listed{died, ended("", "", "", day)}},
		"a week ago":    {runs: []listed{ended(spec.KindWatch, spec.ObservationError, spec.ReasonUnauthorized, 7*day)}},
		"handed off":    {runs: []listed{ended(spec.KindWatch, spec.HandedOff, spec.ReasonRequested, day)}},
		"a wait":        {runs: []listed{ended(spec.KindWait, spec.ObservationError, spec.ReasonUnauthorized, day)}},
	} {
		var causes []string
		for _, run := range (ListOptions{IncludeDeadWatches: true}).choose(c.runs, now) {
			causes = append(causes, run.Unhealthy)
		}
		assert.Equal(t, c.want, causes, name)
	}
}
