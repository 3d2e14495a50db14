package wake

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestNextPoke(t *testing.T) {
	at, night := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC), spec.Quiet{From: "23:00", To: "07:00"}
	rules := func(repokes int, quiet spec.Quiet) spec.Wake {
		return spec.Wake{Target: spec.Target{Sink: "out"}, RepokeAfter: spec.Duration(time.Minute), MaxRepokes: &repokes, Quiet: quiet}
	}
	twice, later := rules(2, spec.Quiet{}), at.Add(time.Minute)
	for _, tc := range []struct {
		name            string
		rules           spec.Wake
		attempt         int // of the last poke, which covered five events
		acked, numbered int64
		want            Plan
	}{
		{"no target", spec.Wake{}, 1, 0, 5, Plan{}},
		{"all read", twice, 1, 5, 5, Plan{}},
		{"unread", twice, 1, 0, 5, Plan{Attempt: 2, NotBefore: later}},
		{"partly read", twice, 1, 4, 5, Plan{Attempt: 2, NotBefore: later}},
		{"a new event joins an unread round", twice, 1, 0, 6, Plan{Attempt: 2, NotBefore: later}},
		{"a new event after reading", twice, 2, 5, 6, Plan{Attempt: 1}},
		{"the last re-poke", twice, 2, 0, 5, Plan{Attempt: 3, NotBefore: later}},
		{"at the cap", twice, 3, 0, 5, Plan{}},
		{"a cap of none", rules(0, spec.Quiet{}), 1, 0, 5, Plan{}},
		{"a new event at the cap", twice, 3, 0, 6, Plan{Attempt: 1}},
		{"at the cap, with quiet hours", rules(2, night), 3, 0, 5, Plan{Attempt: 1, NotBefore: at, AfterQuiet: true, Quiet: night}},
		{"a new event at the cap, with quiet hours", rules(2, night), 3, 0, 6, Plan{Attempt: 1, Quiet: night}},
	} {
		assert.Equal(t, tc.want, Round{Attempt: tc.attempt, At: at, Covered: 5}.Next(tc.rules, tc.acked, tc.numbered), tc.name)
	}
	assert.Equal(t, Plan{Attempt: 1}, Round{}.Next(twice, 7, 8), "events from a checkpoint")
}

// In 2026 Berlin skips from 02:00 to 03:00 on 29 March, and repeats that hour on 25 October.
func TestQuietHours(t *testing.T) {
	parse := func(text string) time.Time {
		parsed, err := time.Parse(time.RFC3339, "2026-"+text)
		require.NoError(t, err)
		return parsed.UTC()
	}
	berlin := func(from, to string) spec.Quiet { return spec.Quiet{From: from, To: to, Zone: "Europe/Berlin"} }
	night := berlin("23:00", "07:00")
	for _, tc := range []struct {
		name            string
		quiet           spec.Quiet
		afterQuiet      bool
		notBefore, want string
	}{
		{"none", spec.Quiet{}, false, "01-05T02:00:30Z", "01-05T02:00:30Z"},
		{"just before", night, false, "01-05T22:59:59+01:00", "01-05T22:59:59+01:00"},
		{"at the start", night, false, "01-05T23:00:00+01:00", "01-06T07:00:00+01:00"},
		{"after midnight", night, false, "01-06T02:00:30+01:00", "01-06T07:00:00+01:00"},
		{"at the end", night, false, "01-06T07:00:00+01:00", "01-06T07:00:00+01:00"},
		{"within a day", berlin("12:00", "13:30"), false, "01-06T12:10:00+01:00", "01-06T13:30:00+01:00"},
		{"up to midnight", berlin("22:00", "24:00"), false, "01-06T23:59:00+01:00", "01-07T00:00:00+01:00"},
		{"UTC by default", spec.Quiet{From: "23:00", To: "07:00"}, false, "01-06T06:00:00Z", "01-06T07:00:00Z"},
		{"a short night", night, false, "03-28T23:30:00+01:00", "03-29T07:00:00+02:00"},
		{"a long night", night, false, "10-24T23:30:00+02:00", "10-25T07:00:00+01:00"},
		{"an end that is skipped", berlin("23:00", "02:30"), false, "03-29T01:00:00+01:00", "03-29T03:00:00+02:00"},
		{"a start that is skipped", berlin("02:30", "07:00"), false, "03-29T03:00:00+02:00", "03-29T07:00:00+02:00"},
		{"an end that comes twice", berlin("23:00", "02:30"), false, "10-25T01:00:00+02:00", "10-25T02:30:00+02:00"},
		{"the repeated hour is quiet again", berlin("23:00", "02:30"), false, "10-25T02:10:00+01:00", "10-25T02:30:00+01:00"},
		{"a new round", night, true, "01-05T12:00:00+01:00", "01-06T07:00:00+01:00"},
		{"a new round after one at the end", night, true, "01-05T07:00:00+01:00", "01-06T07:00:00+01:00"},
		{"a new round after hours that are skipped whole", berlin("02:10", "02:50"), true, "03-28T12:00:00+01:00", "03-30T02:50:00+02:00"},
	} {
		plan := Plan{Attempt: 1, NotBefore: parse(tc.notBefore), AfterQuiet: tc.afterQuiet, Quiet: tc.quiet}
		assert.Equal(t, parse(tc.want), plan.Due(plan.NotBefore.Add(-time.Hour)), tc.name)
	}

	overdue := Plan{Attempt: 2, NotBefore: parse("01-05T22:00:00+01:00"), Quiet: night}
	assert.Equal(t, parse("01-06T07:00:00+01:00"), overdue.Due(parse("01-06T01:00:00+01:00")), "a late poke still keeps quiet")
}
