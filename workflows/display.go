package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// display publishes a run's status where it can be read without a query: in the memo, which lists read, in the
// search attributes, and in the Web UI.
type display struct {
	view      view
	memo      wire.Memo
	published memoFacts
	stored    bool // it is a watch whose events are in a store

	searchable bool
	origin     string
	health     health // a watch's PollkeeperClass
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

func (d *display) show(ctx workflow.Context, v view, fingerprint string) {
	status := identified(ctx, v.Status)
	d.view = v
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
	d.view.Receipt = receipt
	if d.health = ""; d.memo.WatchDied() {
		d.health = unhealthy
	}
	countOutcome(ctx, receipt)
	d.publish(ctx)
}

func (d *display) publish(ctx workflow.Context) {
	workflow.SetCurrentDetails(ctx, detailsOf(d.view, now(ctx)))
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
	next := attributes{string(d.memo.Kind), cmp.Or(string(d.health), string(d.memo.Class)), string(d.memo.Outcome), d.origin}
	if !d.searchable || next == d.indexed {
		return
	}
	var updates []temporal.SearchAttributeUpdate
	present := workflow.GetTypedSearchAttributes(ctx) // a run that was started as a copy of another has that one's
	for i, name := range wire.SearchAttributes {
		switch key := temporal.NewSearchAttributeKeyKeyword(name); {
		case next[i] != "" && next[i] != d.indexed[i]:
			updates = append(updates, key.ValueSet(next[i]))
		case next[i] == "" && (d.indexed[i] != "" || present.ContainsKey(key)):
			updates = append(updates, key.ValueUnset())
		}
	}
	d.indexed = next
	if err := workflow.UpsertTypedSearchAttributes(ctx, updates...); err != nil {
		workflow.GetLogger(ctx).Warn("searches will show this run out of date", "error", err)
	}
}

// show publishes a wait or a watch. It may write to history, so a new call needs the release gate.
func (l *loop) show(ctx workflow.Context) {
	l.display.show(ctx, l.view(now(ctx)), l.state.Fingerprint)
}

// showDetails brings only the Web UI's details up to date. It writes no history, so it may be called anywhere.
func (l *loop) showDetails(ctx workflow.Context) {
	workflow.SetCurrentDetails(ctx, detailsOf(l.view(now(ctx)), now(ctx)))
}

func (l *loop) view(now time.Time) view {
	return view{Status: l.owner.status(now), poll: l.poller.Endpoint().Poll, failing: l.owner.failing(), requesting: l.inFlight, inShift: l.shifts.running}
}
