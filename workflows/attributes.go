package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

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
