package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/wake"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// wake pokes the inbox's consumer until the run closes.
func (w *watcher) wake(ctx workflow.Context) {
	for w.phase() != closing {
		plan, target := w.nextPoke(), w.Spec.Wake.Target
		changed := func() bool { return w.phase() == closing || w.nextPoke() != plan || w.Spec.Wake.Target != target }
		if plan.Attempt == 0 {
			w.Poking = refusals{}
			w.showDetails(ctx)
			awaitUntil(ctx, time.Time{}, "", changed)
			continue
		}
		due := times.Latest(plan.NotBefore, w.Poking.RetryAt)
		if plan.Quiet != (spec.Quiet{}) { // zone rules may change before a replay
			due = record(ctx, func() time.Time { return plan.Due(times.Latest(now(ctx), w.Poking.RetryAt)) })
		}
		switch w.pokeAt, w.pokePlan = due, plan; {
		case due.After(now(ctx)):
			awaitUntil(ctx, due, "next poke", changed)
		case w.midWalk(ctx):
			awaitUntil(ctx, time.Time{}, "", func() bool { return changed() || !w.midWalk(ctx) })
		default:
			w.poke(ctx, plan.Attempt)
			w.showDetails(ctx)
		}
		w.pokeAt = time.Time{}
	}
}

func (w *watcher) nextPoke() wake.Plan {
	if w.phase() == givenUp {
		return wake.Plan{}
	}
	queue := w.storage.queue()
	return w.Round.Next(w.Spec.Wake, queue.Acked, queue.Numbered)
}

// midWalk reports whether more pages or expanded items are coming at once, which the same poke should cover.
func (w *watcher) midWalk(ctx workflow.Context) bool {
	return (w.storage.walking() || w.storage.unexpanded() > 0) && w.Meter.InPoll && w.phase() == polling && w.heldBy(now(ctx)) == ""
}

func (w *watcher) poke(ctx workflow.Context, attempt int) {
	covered, target := w.storage.queue().Numbered, w.Spec.Wake.Target
	result := w.sendPoke(ctx, fmt.Sprintf("poke %d", attempt), wire.PokeInput{
		Target:  target,
		ID:      fmt.Sprintf("%s-poke-%d", runEpoch(ctx), w.Pokes+1),
		Poke:    spec.Poke{Watch: workflow.GetInfo(ctx).WorkflowExecution.ID, Pending: w.pending(), Attempt: attempt},
		Timeout: w.Spec.Poll.Timeout.Std(),
	})
	switch {
	case target != w.Spec.Wake.Target: // the new target has heard nothing yet, and needs an ID of its own
		w.Pokes++
	case result.Refusal == "":
		w.Round, w.Poking = wake.Round{Attempt: attempt, At: now(ctx), Covered: covered}, refusals{}
		w.Pokes++
	case ctx.Err() == nil:
		w.refused(ctx, &w.Poking, "poke", result)
		w.giveUpIfFinal(ctx, "a poke", result)
	}
}
