package meter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestOnlyTheTimePastARequestsTurnCountsAsHeld(t *testing.T) {
	limited := try{Attempt: meter.Attempt{Result: meter.Deferred, Unsent: true, Hold: 7 * time.Second}}
	notFound := try{Attempt: meter.Attempt{Result: meter.Deferred, Hold: 7 * time.Second}}
	queued := try{Attempt: meter.Attempt{Result: meter.Answered, Queued: time.Second}}
	for name, tc := range map[string]struct {
		script []try
		want   time.Duration
	}{
		"the interval":              {[]try{same}, 0},
		"a backoff":                 {[]try{failed, same}, 0},
		"pacing within the gap":     {[]try{same.paced(5)}, 0},
		"pacing past the gap":       {[]try{same.paced(25), same}, 15},
		"pacing past a backoff":     {[]try{failed.paced(30), same}, 28},
		"the origin's limits":       {[]try{limited, limited, same, limited, same}, 21},
		"an item that is not there": {[]try{notFound, same}, 0},
		"a queue in the worker":     {[]try{queued}, 3},
	} {
		m, _, end, _ := play(endpoint(t, "poll: {every: 10s}\nbudget: {polls: 3}"), tc.script)
		assert.Equal(t, tc.want*time.Second, m.Times(start.Add(time.Duration(end)*time.Second)).HeldFor.Std(), name)
	}
}

func TestAHoldCountsAsItGoesOn(t *testing.T) {
	m := meter.Meter{StartedAt: start}
	m.Record(endpoint(t, ""), meter.Attempt{Result: meter.Answered, Took: time.Second}, start)
	m.Record(endpoint(t, ""), meter.Attempt{Result: meter.Deferred, Unsent: true, Hold: time.Minute}, start)
	during, took := start.Add(20*time.Second), spec.Duration(time.Second)
	assert.Equal(t, spec.Timing{LastRequest: took, HeldFor: spec.Duration(20 * time.Second), HeldFrom: during}, m.Times(during))
	assert.Equal(t, spec.Timing{LastRequest: took, HeldFor: spec.Duration(time.Minute)}, m.Times(start.Add(time.Hour)))
}
