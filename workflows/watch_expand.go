package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// expand has an activity fetch the next listed items.
func (h *inHistory) expand(ctx workflow.Context) {
	w := h.w
	round, err := h.feed.Expansion.Round()
	must(err)
	input := wire.ExpandInput{Spec: w.Rules(), Round: round, Now: now(ctx), Meter: w.Meter, Requests: w.Meter.PagesAllowed(w.Endpoint(), round.Left())}
	w.pollSeveral(ctx, wire.ExpandActivity, fmt.Sprintf("fetch up to %d listed items", input.Requests), input, input.Requests, attemptOverhead)
}

// followUnexpanded has the meter begin or end a detour when items have come to wait, or stopped waiting, other than by
// a reply: by a push, with a checkpoint, or in an activity that was lost.
func (w *watcher) followUnexpanded(ctx workflow.Context) {
	if waiting := w.storage.unexpanded() > 0; waiting == (w.Meter.Detour != nil) {
		return
	}
	w.wakeups++
	w.whenIdle(ctx, func(workflow.Context) {
		if w.shifts.quietPages = 0; w.storage.unexpanded() > 0 {
			w.Meter.BeginDetour()
		} else {
			w.Meter.EndDetour()
		}
	})
}
