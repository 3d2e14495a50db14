package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// board publishes a run where people look without a query: in its memo, which lists read.
type board struct {
	memo      wire.Memo
	published headline
}

// headline is the part of a memo whose change is worth an event in history. It holds no wording of
// ours, which a later release may change while replaying.
type headline struct {
	fingerprint       string
	class             spec.Class
	state             string
	outcome           spec.Outcome
	advice            spec.AdviceReason
	paused, unhealthy bool
}

func (b *board) show(ctx workflow.Context, status spec.Status, fingerprint string) {
	status = identified(ctx, status)
	b.memo = wire.Memo{Fingerprint: fingerprint, Summary: spec.Summary{
		Kind:        status.Kind,
		ID:          status.ID,
		Description: status.Description,
		Labels:      status.Labels,
		StartedAt:   status.StartedAt,
		Running:     true,
		Paused:      status.Paused,
		Unhealthy:   status.Unhealthy,
	}}
	if status.Advice != nil {
		b.memo.Advice = status.Advice.Reason
	}
	if status.Last != nil {
		b.memo.Class, b.memo.State = status.Last.Class, status.Last.State
	}
	b.publish(ctx)
}

func (b *board) showReceipt(ctx workflow.Context, receipt *spec.Receipt) {
	b.memo.Running, b.memo.Outcome, b.memo.Reason = false, receipt.Outcome, receipt.Reason
	b.publish(ctx)
}

func (b *board) publish(ctx workflow.Context) {
	next := headline{b.memo.Fingerprint, b.memo.Class, b.memo.State, b.memo.Outcome, b.memo.Advice, b.memo.Paused, b.memo.Unhealthy != ""}
	if next == b.published {
		return
	}
	b.published = next
	if err := workflow.UpsertMemo(ctx, map[string]any{wire.MemoKey: b.memo}); err != nil {
		workflow.GetLogger(ctx).Warn("lists will show this run out of date", "error", err)
	}
}
