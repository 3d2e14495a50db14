package foreground

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestWatchdog(t *testing.T) {
	const never, deadline = time.Hour, 2500 * time.Millisecond
	moved := func(to time.Time) spec.Status { return spec.Status{Deadline: to} }
	for name, c := range map[string]struct {
		observed func(to time.Time) spec.Status // with a deadline of 60.5 s
		ending   bool
		// No worker answers from gone until back.
		gone, back time.Duration
		want       time.Duration
	}{
		"no worker ever":                {back: never, want: 9 * time.Second},
		"a slow end with a live worker": {gone: never, want: never},
		"a moved deadline":              {observed: moved, back: never, want: 74 * time.Second},
		"a worker back in time":         {observed: moved, back: 70 * time.Second, want: never},
		"a worker that leaves late":     {observed: moved, gone: 100 * time.Second, back: never, want: 113 * time.Second},
		"a removed deadline":            {observed: func(time.Time) spec.Status { return spec.Status{} }, back: never, want: never},
		"told to end":                   {observed: moved, ending: true, back: never, want: 14 * time.Second},
		"a group's longest member": {observed: func(to time.Time) spec.Status {
			return spec.Status{Kind: spec.KindGroup, Members: map[string]spec.Status{"a": {}, "b": moved(to)}}
		}, back: never, want: 74 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), never)
			defer cancel()
			guard := &watchdog{deadline: start.Add(deadline), ending: c.ending, tries: 2}
			guard.ask = func(context.Context) bool {
				assert.True(t, guard.overdue(), "%s: a billed query before the deadline", name)
				return time.Since(start) < c.gone || time.Since(start) >= c.back
			}
			if c.observed != nil {
				guard.observe(c.observed(start.Add(60500 * time.Millisecond)))
			}
			assert.Equal(t, c.want != never, guard.expires(ctx), name)
			assert.Equal(t, c.want, time.Since(start), name)
		})
	}
}
