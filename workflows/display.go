package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// display publishes a run's status where it can be read without a query: in the memo, which lists read, in the
// search attributes, and in the Web UI.
type display struct {
	status    spec.Status
	memo      wire.Memo
	published memoFacts
	stored    bool // it is a watch whose events are in a store

	searchable bool
	origin     string
	indexed    attributes
}

// newDisplay stores this worker's choice of search attributes in history, as a replaying worker may be set up differently.
func (o Options) newDisplay(ctx workflow.Context, url string) display {
	origin, _ := weburl.AddressOrigin(url)
	return display{searchable: record(ctx, func() bool { return o.SearchAttributes }), origin: origin}
}

// memoFacts is the part of a memo whose change is worth an event in history. It has none of our own messages,
// because a later release may reword them, and a replay would then differ.
type memoFacts struct {
	fingerprint       string
	class             spec.Class
	state             string
	outcome           spec.Outcome
	advice            spec.AdviceReason
	paused, unhealthy bool
}

func (d *display) show(ctx workflow.Context, status spec.Status, fingerprint string) {
	status = identified(ctx, status)
	d.status = status
	d.memo = wire.Memo{Fingerprint: fingerprint, Store: d.stored, Summary: spec.Summary{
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
		d.memo.Advice = status.Advice.Reason
	}
	if status.Last != nil {
		d.memo.Class, d.memo.State = status.Last.Class, status.Last.State
	}
	d.publish(ctx)
}

func (d *display) showReceipt(ctx workflow.Context, receipt *spec.Receipt) {
	d.memo.Running, d.memo.Outcome, d.memo.Reason = false, receipt.Outcome, receipt.Reason
	d.status.Receipt = receipt
	countOutcome(ctx, receipt)
	d.publish(ctx)
}

func (d *display) publish(ctx workflow.Context) {
	workflow.SetCurrentDetails(ctx, detailsOf(d.status, now(ctx)))
	d.index(ctx)
	next := memoFacts{d.memo.Fingerprint, d.memo.Class, d.memo.State, d.memo.Outcome, d.memo.Advice, d.memo.Paused, d.memo.Unhealthy != ""}
	if next == d.published {
		return
	}
	d.published = next
	if err := workflow.UpsertMemo(ctx, map[string]any{wire.MemoKey: d.memo}); err != nil {
		workflow.GetLogger(ctx).Warn("lists will show this run out of date", "error", err)
	}
}

// attributes are the values of wire.SearchAttributes, in its order. An empty one is left unset.
type attributes [len(wire.SearchAttributes)]string

// index upserts the search attributes that have changed, if the worker that began this run opted in.
func (d *display) index(ctx workflow.Context) {
	next := attributes{string(d.memo.Kind), string(d.memo.Class), string(d.memo.Outcome), d.origin}
	if !d.searchable || next == d.indexed {
		return
	}
	var updates []temporal.SearchAttributeUpdate
	for i, name := range wire.SearchAttributes {
		if next[i] != d.indexed[i] {
			updates = append(updates, temporal.NewSearchAttributeKeyKeyword(name).ValueSet(next[i]))
		}
	}
	d.indexed = next
	if err := workflow.UpsertTypedSearchAttributes(ctx, updates...); err != nil {
		workflow.GetLogger(ctx).Warn("searches will show this run out of date", "error", err)
	}
}
