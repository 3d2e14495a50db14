package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// board publishes a run where people look without a query: in its memo, which lists read, in its
// search attributes, and in the Web UI.
type board struct {
	status    spec.Status
	memo      wire.Memo
	published headline

	searchable bool
	origin     string
	indexed    attributes
}

// newBoard records the worker's choice, which another worker may not share. A group has no URL.
func (o Options) newBoard(ctx workflow.Context, url string) board {
	origin, _ := weburl.Origin(url)
	return board{searchable: record(ctx, func() bool { return o.SearchAttributes }), origin: origin}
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
	b.status = status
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
	b.status.Receipt = receipt
	countOutcome(ctx, receipt)
	b.publish(ctx)
}

func (b *board) publish(ctx workflow.Context) {
	workflow.SetCurrentDetails(ctx, detailsOf(b.status, now(ctx)))
	b.index(ctx)
	next := headline{b.memo.Fingerprint, b.memo.Class, b.memo.State, b.memo.Outcome, b.memo.Advice, b.memo.Paused, b.memo.Unhealthy != ""}
	if next == b.published {
		return
	}
	b.published = next
	if err := workflow.UpsertMemo(ctx, map[string]any{wire.MemoKey: b.memo}); err != nil {
		workflow.GetLogger(ctx).Warn("lists will show this run out of date", "error", err)
	}
}
