package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestQuietActionsFollowShifts(t *testing.T) {
	const first = 2*2 + 1 // two polls by timer, and the place on a roster
	for fields, want := range map[string]int64{
		"kind: watch, poll: {every: 1s}":                                          first + 2*29 + 172, // shifts of 50 minutes, and a heartbeat for each 500 requests
		"kind: watch":                                                             first + 2*2 + 2,    // shifts of 12 hours
		"kind: watch, poll: {every: 30m}":                                         first + 2*2,
		"kind: watch, poll: {every: 40m}":                                         2 * 36,
		"kind: watch, poll: {every: 1s, audit: true}":                             2 * 86400,
		"kind: watch, budget: {polls: 9}":                                         2 * 9,
		"kind: watch, budget: {polls: 10}":                                        first + 2 + 2*4, // a shift may spend half of the eight polls that are left
		"kind: watch, poll: {every: 1m, growth: 2, max: 2h}, budget: {polls: 10}": first + 2 + 2*4, // the gap before the seventh is 32m
	} {
		assert.Equal(t, want, planOf(t, fields).Load.Quiet.Actions, fields)
	}
}

func TestTheWorstLoadIsNoLessThanTheQuietOne(t *testing.T) {
	for _, fields := range []string{
		"kind: wait", "kind: watch", "kind: watch, once: true", "kind: watch, budget: {polls: 6}", "kind: watch, poll: {every: 30m, jitter: 0}, retry: {attempts: 1}",
		"kind: wait, poll: {every: 1m, growth: 2, max: 2h}, budget: {time: 30d}", "kind: watch, poll: {every: 100ms}, budget: {time: 36500d}",
	} {
		load := planOf(t, fields).Load
		assert.GreaterOrEqual(t, load.Worst.Actions, load.Quiet.Actions, fields)
		assert.GreaterOrEqual(t, load.Worst.Queries, load.Quiet.Queries, fields)
	}
}
