package feed

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestAdviceThresholds(t *testing.T) {
	watch := spec.Watch{Advice: spec.AdviceRules{EmptyPolls: 3, Items: 10}}.WithDefaults()
	for _, tc := range []struct {
		name   string
		gap    time.Duration
		events []int // of each poll; only the last may bring advice
		want   string
	}{
		{"under the empty polls", time.Minute, []int{0, 0}, ""},
		{"at the empty polls", time.Minute, []int{0, 0, 0}, "empty_polls: 3 polls in a row"},
		{"an event breaks the row", time.Minute, []int{0, 0, 1, 0, 0}, ""},
		{"the first poll is left out", time.Minute, []int{500, 9}, ""},
		{"at the items", time.Minute, []int{0, 4, 6}, "items: 10 items came within an hour"},
		{"just within the hour", 59 * time.Minute, []int{0, 5, 5}, "items: 10 items"},
		{"an hour apart", time.Hour, []int{0, 9, 9, 9}, ""},
		{"the hour slides", 25 * time.Minute, []int{0, 3, 3, 3, 3, 4}, "items: 10 items"},
		{"days apart", 49*time.Hour + time.Minute, []int{0, 9, 9}, ""},
	} {
		var stats Stats
		var advice *spec.Advice
		now := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
		for _, events := range tc.events {
			assert.Nil(t, advice, tc.name)
			advice, now = stats.count(&watch, events, now), now.Add(tc.gap)
			if empty := stats.complete(&watch, events == 0); empty != nil {
				advice = empty
			}
		}
		if tc.want == "" {
			assert.Nil(t, advice, tc.name)
		} else if assert.NotNil(t, advice, tc.name) {
			assert.Regexp(t, "^"+tc.want+".*webhooks", string(advice.Reason)+": "+advice.Message, tc.name)
		}
	}
}
