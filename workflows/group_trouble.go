package workflows

import (
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// troubleSignal takes a troubleReport from a member to its group, whose details cannot query the members.
	troubleSignal = "pollkeeper.trouble"
	// maxTroubleReports bounds what one member adds to its group's history.
	maxTroubleReports = 10
)

// troubleReport says that a running member has got into trouble, or out of it.
type troubleReport struct {
	ID      string    `json:"id"`
	Number  int       `json:"number"`            // from 1; none follows number maxTroubleReports
	Trouble string    `json:"trouble,omitempty"` // paused, failing, blocked or unknown
	Since   time.Time `json:"since"`
}

func (w *waiter) trouble() string {
	switch last := w.Machine.Last; {
	case w.Paused:
		return string(paused)
	case len(w.failing()) > 0:
		return string(failing)
	case last != nil && (last.Class == spec.ClassBlocked || last.Class == spec.ClassUnknown):
		return string(last.Class)
	}
	return ""
}

// reportTrouble tells a member's group of each change of its trouble. The run does not wait for a report:
// one that is lost at a continue-as-new is sent again by the next run.
func (w *waiter) reportTrouble(ctx workflow.Context) {
	info := workflow.GetInfo(ctx)
	if w.Share == (share{}) || info.ParentWorkflowExecution == nil {
		return
	}
	changed := func() bool { return w.release.current && w.Ending == nil && w.trouble() != w.Reported.Trouble }
	for w.Reported.Number < maxTroubleReports && workflow.Await(ctx, changed) == nil {
		report := troubleReport{ID: info.WorkflowExecution.ID, Number: w.Reported.Number + 1, Trouble: w.trouble(), Since: now(ctx)}
		if report.Trouble == string(failing) {
			report.Since = w.Meter.FailingSince
		}
		if !signalHost(ctx, *info.ParentWorkflowExecution, troubleSignal, report) {
			return
		}
		w.Reported = report
	}
}

// hearTrouble keeps each member's latest report for the details. It lasts as long as the run.
func (g *grouper) hearTrouble(ctx workflow.Context) {
	reports, prefix := workflow.GetSignalChannel(ctx, troubleSignal), wire.MemberID(workflow.GetInfo(ctx).WorkflowExecution.ID, "")
	for {
		var report troubleReport
		reports.Receive(ctx, &report)
		g.troubles[strings.TrimPrefix(report.ID, prefix)] = report
		workflow.SetCurrentDetails(ctx, detailsOf(g.display.view, now(ctx))) // the view shares that map
	}
}
