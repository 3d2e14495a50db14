package workflows_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestAdviceComesAtOnceAndPollingGoesOn(t *testing.T) {
	h := newHarness(t, growing())
	h.runLength = 100 * time.Second
	var before, after spec.Status
	h.at(90*time.Second, func() { before = h.status() })
	h.at(121*time.Second, func() { after = h.status() })
	receipt := h.run(spec.KindWatch, eachMinute+"budget: {polls: 5}\nadvice: {empty_polls: 3}")

	assert.Nil(t, before.Advice)
	require.NotNil(t, after.Advice)
	assert.Equal(t, spec.AdviceEmptyPolls, after.Advice.Reason)
	assert.Equal(t, []int{0, 60, 120, 180, 240}, h.seconds())
	assert.Contains(t, receipt.Advice.Message, "5 polls in a row")
}

func TestAdviceHandsOffAfterDelivering(t *testing.T) {
	h := newHarness(t, script(listing(1, 2, 3), listing(4, 5), listing(6)))
	sink := h.consume(func(int) bool { return false })
	receipt := h.run(spec.KindWatch, eachMinute+forAnHour+toSink+"advice: {items: 3, hand_off: true}")

	assert.Equal(t, "handed_off webhooks", ended(receipt))
	assert.Equal(t, spec.AdviceItems, receipt.Advice.Reason)
	assert.Equal(t, "1 2 3 4 5 6", keysOf(sink.taken))
	assert.Equal(t, []int{0, 60, 120}, h.seconds())
}

func TestUnhealthyComesAndGoes(t *testing.T) {
	outage := func(r request) reply {
		if r.at < 20*time.Minute {
			return reply{status: 503}
		}
		return listing()
	}
	for _, tc := range []struct {
		name, spec, cause string
		api               func(request) reply
	}{
		{"polls", "retry: {attempts: 1}", "polls have failed since 2100-01-01T00:00:00Z.*503", outage},
		{"silence", "unhealthy: {silent_for: 15m}", "no event has come", growing(20 * time.Minute)},
		{"deliveries", "deliver: {sink: out}", "deliveries have failed.*the disk is full", growing(0)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := newHarness(t, tc.api)
			h.runLength = 8 * time.Minute
			h.consume(func(int) bool { return h.env.Now().Sub(epoch) < 20*time.Minute })
			var seen []string
			for _, minute := range []time.Duration{14, 17, 22} {
				h.at(minute*time.Minute+time.Second, func() { seen = append(seen, h.status().Unhealthy) })
			}
			h.run(spec.KindWatch, eachMinute+"budget: {time: 25m}\n"+tc.spec)

			require.Len(t, seen, 3)
			assert.Empty(t, seen[0])
			assert.Regexp(t, tc.cause, seen[1])
			assert.Empty(t, seen[2])
		})
	}
}

// classes runs a watch with search attributes, and returns each PollkeeperClass that it upserts, with the minute.
func (h *harness) classes(source string) (classes []string) {
	h.config.SearchAttributes = true
	h.prepared = func() {
		h.env.OnUpsertTypedSearchAttributes(mock.Anything).Return(nil).Run(func(args mock.Arguments) {
			if class, set := args.Get(0).(temporal.SearchAttributes).GetKeyword(temporal.NewSearchAttributeKeyKeyword("PollkeeperClass")); set {
				classes = append(classes, fmt.Sprintf("%s %d", class, int(h.env.Now().Sub(epoch).Minutes())))
			}
		})
	}
	h.run(spec.KindWatch, source)
	return classes
}

func TestAWatchsClassFollowsItsHealth(t *testing.T) {
	h := newHarness(t, func(r request) reply {
		switch {
		case r.at >= 40*time.Minute:
			return reply{status: 400}
		case r.at >= 2*time.Minute && r.at < 20*time.Minute:
			return reply{status: 503}
		}
		return listing()
	})
	h.at(25*time.Minute+time.Second, func() { h.env.UpdateWorkflowNoRejection(wire.PauseUpdate, "pause", t) })
	h.at(30*time.Minute+time.Second, func() { h.env.UpdateWorkflowNoRejection(wire.ResumeUpdate, "resume", t) })
	assert.Equal(t, []string{"healthy 0", "failing 2", "unhealthy 17", "healthy 20", "paused 25", "healthy 30", "unhealthy 40"},
		h.classes(eachMinute+forAnHour+"retry: {attempts: 1}"))
}

func TestAFlappingAPIChangesTheClassTwiceInFiveMinutes(t *testing.T) {
	h := newHarness(t, func(r request) reply {
		if r.index%2 == 1 && r.at < 12*time.Minute {
			return reply{status: 503}
		}
		return listing()
	})
	classes := h.classes("url: https://api.test/items\nitems: .\npoll: {every: 7s, jitter: 0}\nretry: {attempts: 1}\nbudget: {time: 20m}")
	assert.Greater(t, len(h.requests), 150)
	assert.Equal(t, []string{"healthy 0", "failing 0", "healthy 0", "failing 0", "healthy 5", "failing 5", "healthy 10", "failing 10", "healthy 15"}, classes)
}
