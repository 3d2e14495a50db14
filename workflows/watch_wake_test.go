package workflows_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	forAnHour = "budget: {time: 1h}\n"
	waking    = eachMinute + forAnHour + "wake: {sink: bell}\n"
)

// bell is a wake target. It notes each poke as "time attempt/pending", and refuses the first few.
func (h *harness) bell(name string, refusals int) *[]string {
	pokes := new([]string)
	if h.config.Sinks == nil {
		h.config.Sinks = map[string]activities.Sink{}
	}
	h.config.Sinks[name] = activities.Sink{Func: func(_ context.Context, d activities.Delivery) error {
		at := spec.Duration(h.env.Now().Sub(epoch).Round(time.Minute))
		if *pokes = append(*pokes, fmt.Sprintf("%s %d/%d", at, d.Poke.Attempt, d.Poke.Pending)); len(*pokes) <= refusals {
			return errors.New("nobody is home")
		}
		return nil
	}}
	return pokes
}

func (h *harness) readAt(at time.Duration) {
	h.at(at, func() {
		events := h.inbox()
		require.NotEmpty(h.t, events)
		h.ack(events[len(events)-1].ID)
	})
}

// growing lists one more item from each of these times on.
func growing(times ...time.Duration) func(request) reply {
	return func(r request) reply {
		var ids []any
		for id, at := range times {
			if r.at >= at {
				ids = append(ids, id)
			}
		}
		return listing(ids...)
	}
}

func TestPokes(t *testing.T) {
	const m = time.Minute
	nights := feedHead + "poll: {every: 30m, jitter: 0}\nwake: {sink: bell, max_repokes: 1, quiet: {from: '23:00', to: '07:00'}}\n"
	pages := script(listing(1, 2).with("Link", `<?p=2>; rel="next"`), listing(3).with("Link", `<?p=3>; rel="next"`), listing(4))
	for _, tc := range []struct {
		name, spec string
		api        func(request) reply
		reads      []time.Duration
		want       []string
	}{
		{"no hit", waking, growing(), nil, nil},
		{"a hit that is read", waking, growing(2*m, 2*m), []time.Duration{3 * m}, []string{"2m 1/2"}},
		{"a hit of several pages", waking, pages, []time.Duration{m / 2}, []string{"0s 1/4"}},
		{"unread", waking, growing(2 * m), nil, []string{"2m 1/1", "7m 2/1", "12m 3/1", "17m 4/1"}},
		{"read after a re-poke", waking, growing(2*m, 4*m), []time.Duration{8 * m}, []string{"2m 1/1", "7m 2/2"}},
		{"a hit after reading", waking, growing(2*m, 4*m), []time.Duration{3 * m, 5 * m}, []string{"2m 1/1", "4m 1/1"}},
		{"a hit after the cap", eachMinute + forAnHour + "wake: {sink: bell, max_repokes: 0}", growing(2*m, 30*m), nil, []string{"2m 1/1", "30m 1/2"}},
		{"hits in quiet hours", nights + "budget: {time: 12h}", growing(120*m, 240*m), []time.Duration{421 * m}, []string{"7h 1/2"}},
		{"a new round each morning", nights + "budget: {time: 32h}", growing(600 * m), nil, []string{"10h 1/1", "10h5m 2/1", "31h 1/1", "31h5m 2/1"}},
		{"the last poll's hit", feedHead + "once: true\nwake: {sink: bell}", growing(0), nil, []string{"0s 1/1"}},
		{"the last poll's hit after the cap", nights + "budget: {polls: 25}", growing(600*m, 720*m), nil, []string{"10h 1/1", "10h5m 2/1", "12h 1/2"}},
	} {
		for _, runLength := range []time.Duration{0, 200 * time.Second} {
			t.Run(fmt.Sprintf("%s, in runs of %s", tc.name, runLength), func(t *testing.T) {
				h := newHarness(t, tc.api)
				h.runLength = runLength
				pokes := h.bell("bell", 0)
				for _, at := range tc.reads {
					h.readAt(at)
				}
				h.run(spec.KindWatch, tc.spec)
				assert.Equal(t, tc.want, *pokes)
			})
		}
	}
}

func TestQuietHoursDoNotHoldPolls(t *testing.T) {
	h := newHarness(t, growing(0))
	pokes := h.bell("bell", 0)
	receipt := h.run(spec.KindWatch, eachMinute+forAnHour+"wake: {sink: bell, quiet: {from: '23:00', to: '07:00'}}")
	assert.Empty(t, *pokes)
	assert.Len(t, h.requests, 60)
	assert.Equal(t, 1, receipt.Feed.Pending)
}

func TestARefusedPokeIsTriedAgainAndSpendsNoAttempt(t *testing.T) {
	h := newHarness(t, growing(0))
	pokes := h.bell("bell", 2)
	var during, after spec.Status
	h.at(150*time.Second, func() { during = h.status() })
	h.at(270*time.Second, func() { after = h.status() })
	h.run(spec.KindWatch, eachMinute+forAnHour+"wake: {sink: bell, max_repokes: 1}\nunhealthy: {failing_for: 1m}\nretry: {initial: 2m, max: 2m, jitter: 0.001}")

	assert.Equal(t, []string{"0s 1/1", "2m 1/1", "4m 1/1", "9m 2/1"}, *pokes)
	assert.Regexp(t, "pokes have failed.*nobody is home", during.Unhealthy)
	assert.Empty(t, after.Unhealthy)
	assert.Len(t, h.requests, 60)
}

func TestANewWakeTargetIsPokedAtOnce(t *testing.T) {
	h := newHarness(t, growing(0))
	h.bell("bell", 100)
	pokes := h.bell("other", 0)
	h.sendAt(2*time.Minute, wire.SpecUpdate, `{"wake": {"sink": "other", "max_repokes": 0}}`)
	h.run(spec.KindWatch, waking+"retry: {initial: 30m, max: 30m}")
	assert.Equal(t, []string{"2m 1/1"}, *pokes)
}
