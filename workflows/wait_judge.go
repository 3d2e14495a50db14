package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// judge takes the reply for the last page of a long walk, and returns a reply for the whole list.
func (w *waiter) judge(ctx workflow.Context, last run.Reply) (judged run.Reply) {
	ctx, _ = workflow.NewDisconnectedContext(ctx) // a reply that has come is read, also after a cancel
	ctx = forExpressions(ctx, "read the joined list", 1)
	if err := workflow.ExecuteLocalActivity(ctx, judgePages, w.Spec, w.Machine.Walk, w.Machine.Kept, last).Get(ctx, &judged); err != nil {
		last.Result, last.Cause, last.Reading = meter.Failed, "the joined list was not read: "+causeOf(err), nil
		return last
	}
	return judged
}

// judgePages is a local activity, whose input is not written to history. History stores its name.
func judgePages(w spec.Wait, walk wait.Walk, kept string, last run.Reply) (judged run.Reply, _ error) {
	judged.Attempt, judged.Reading = wait.Judge(&w, walk, kept, last.Attempt, last.Reading.Page)
	return judged, nil
}
