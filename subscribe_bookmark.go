package pollkeeper

import (
	"fmt"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/workflow"
)

// bookmark is how far a workflow has read a watch. It is kept in the workflow's memo, which a continue-as-new carries
// over with every change that the run has made. A signal to the watch could be dropped at that moment.
type bookmark struct {
	key string

	Reader      string `json:"reader,omitempty"`     // the ID of the last run that subscribed, until the watch has got a cancel or has ended
	Cancelling  bool   `json:"cancelling,omitempty"` // that run has sent a cancel, which is lost if the run ends first
	After       string `json:"after,omitempty"`      // the ID of the last event that was read
	Fingerprint string `json:"fingerprint"`
}

func loadBookmark(ctx workflow.Context, watch string) (*bookmark, error) {
	b := &bookmark{key: "pollkeeper.subscription/" + watch}
	payload := b.saved(ctx)
	if payload == nil {
		return b, nil
	}
	// A future decodes payloads with the host's converter, which a workflow cannot reach in any other way.
	decoded, encoded := workflow.NewFuture(ctx)
	encoded.SetValue(&common.Payloads{Payloads: []*common.Payload{payload}})
	if err := decoded.Get(ctx, b); err != nil {
		return nil, fmt.Errorf("the memo %q cannot be read: %w", b.key, err)
	}
	return b, nil
}

// loadSettledBookmark first waits for any cancel that this run has sent to reach the watch.
func loadSettledBookmark(ctx workflow.Context, watch, run string) (*bookmark, error) {
	for {
		b, err := loadBookmark(ctx, watch)
		if err != nil || b.Reader != run || !b.Cancelling {
			return b, err
		}
		before := b.saved(ctx)
		if err := workflow.Await(ctx, func() bool { return b.saved(ctx) != before }); err != nil {
			return nil, err
		}
	}
}

func (b *bookmark) saved(ctx workflow.Context) *common.Payload {
	return workflow.GetInfo(ctx).Memo.GetFields()[b.key]
}

// save panics if the converter fails. That fails the workflow task and keeps the run, where going on would repeat events.
func (b *bookmark) save(ctx workflow.Context) {
	if err := workflow.UpsertMemo(ctx, map[string]any{b.key: b}); err != nil {
		panic(err)
	}
}
