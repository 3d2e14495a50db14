package workflows_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestAWebhookThatIsGoneEndsTheWatchAtOnce(t *testing.T) {
	for _, target := range []string{"deliver", "wake"} {
		for _, once := range []bool{false, true} {
			t.Run(fmt.Sprint(target, ", once ", once), func(t *testing.T) {
				h := newHarness(t, func(r request) reply {
					if r.Method == http.MethodPost {
						return reply{status: http.StatusGone}
					}
					return listing(1, 2)
				})
				receipt := h.run(spec.KindWatch, fmt.Sprintf("%s%s: {webhook: 'https://hook.test/'}\nonce: %t", eachMinute+forAnHour, target, once))

				assert.Equal(t, "handed_off undeliverable", ended(receipt))
				assert.Contains(t, receipt.Message, "HTTP 410")
				assert.Equal(t, []int{0, 0}, h.seconds(), "one poll and one post")
				assert.Equal(t, "1 2", keysOf(leftIn(t, receipt)))
			})
		}
	}
}

func TestNoUpdateMakesAHealthCheckOfAWait(t *testing.T) {
	h := newHarness(t, script(running))
	whole := h.sendAt(time.Second, wire.SpecUpdate, `{"url": "https://ci.test/job", "poll": {"every": "5s"}}`)
	merged := h.sendAt(2*time.Second, wire.SpecUpdate, `{"state": null, "success": null}`)
	receipt := h.run(spec.KindWait, "url: https://ci.test/job\nstate: .s\nsuccess: [done]\npoll: {every: 1m}\nbudget: {polls: 3}")

	assert.ErrorContains(t, whole.err, "health check")
	assert.ErrorContains(t, merged.err, "health check")
	assert.Equal(t, "budget_exhausted polls", ended(receipt))
}

func TestTheInboxQueryGivesWhatFitsAPayload(t *testing.T) {
	var items []string
	for id, size := range []int{100_000, 550_000, 800_000} {
		items = append(items, fmt.Sprintf(`{"id": %d, "html": "%s"}`, id, strings.Repeat("<p>a</p>", size/8)))
	}
	h := newHarness(t, script(reply{body: "[" + strings.Join(items, ",") + "]"}))
	var pages []string
	var last error
	for _, at := range []time.Duration{10 * time.Second, 20 * time.Second} {
		h.at(at, func() {
			events := h.inbox()
			require.NotEmpty(t, events)
			pages = append(pages, keysOf(events))
			h.ack(events[len(events)-1].ID)
		})
	}
	h.at(30*time.Second, func() { _, last = h.env.QueryWorkflow(wire.InboxQuery) })
	receipt := h.run(spec.KindWatch, eachMinute+"budget: {polls: 2}")

	assert.Equal(t, []string{"0", "1"}, pages)
	assert.ErrorContains(t, last, "limit of 2 MiB")
	assert.Equal(t, "2", keysOf(leftIn(t, receipt)))
}
