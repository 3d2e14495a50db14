package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// attributes are the values of wire.SearchAttributes, in its order. An empty one is left unset.
type attributes [len(wire.SearchAttributes)]string

// index upserts the search attributes that have changed, if the worker that began this run opted in.
func (b *board) index(ctx workflow.Context) {
	next := attributes{string(b.memo.Kind), string(b.memo.Class), string(b.memo.Outcome), b.origin}
	if !b.searchable || next == b.indexed {
		return
	}
	var updates []temporal.SearchAttributeUpdate
	for i, name := range wire.SearchAttributes {
		if next[i] != b.indexed[i] {
			updates = append(updates, temporal.NewSearchAttributeKeyKeyword(name).ValueSet(next[i]))
		}
	}
	b.indexed = next
	if err := workflow.UpsertTypedSearchAttributes(ctx, updates...); err != nil {
		workflow.GetLogger(ctx).Warn("searches will show this run out of date", "error", err)
	}
}
