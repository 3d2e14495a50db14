package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// runForget is the workflow pollkeeper.Forget, and reports whether the store had the watch. It runs under the watch's own
// ID, so Temporal starts it only while the watch is not running, and the next run of the watch finds no checkpoint.
func (r runner) runForget(ctx workflow.Context) (found bool, err error) {
	if err := callStore(ctx, "forget the watch", &found, forgetWatch, r.store, storeName(ctx)); err != nil {
		return false, temporal.NewApplicationError("the store cannot be used: "+causeOf(err), "")
	}
	_ = callStore(ctx, "delete its rows", nil, reclaimRows, r.store) // the store's janitor finishes what this leaves
	return found, nil
}
