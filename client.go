package pollkeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Client starts, reads and steers runs from outside a workflow. It is safe for concurrent use.
type Client struct {
	temporal  client.Client
	taskQueue string
	converter converter.DataConverter
	namespace atomic.Pointer[string] // cached by converterNamespace
	pushLocks *sync.Map              // for each watch ID, a chan struct{} that serves as a lock while a large item is being pushed
}

// ClientOptions configure a [Client].
type ClientOptions struct {
	// TaskQueue is where runs start. Default: [DefaultTaskQueue].
	TaskQueue string
	// DataConverter decodes memos and heartbeats. If the Temporal client has a custom converter, this must be the same one.
	DataConverter converter.DataConverter
}

// NewClient returns a Client that uses the given Temporal client. Closing that client remains the caller's job.
func NewClient(temporal client.Client, options ClientOptions) *Client {
	dataConverter := cmp.Or(options.DataConverter, converter.GetDefaultDataConverter())
	return &Client{temporal: temporal, taskQueue: cmp.Or(options.TaskQueue, DefaultTaskQueue), converter: dataConverter, pushLocks: new(sync.Map)}
}

// Result waits for a run to end and returns its receipt, whatever the outcome.
func (c *Client) Result(ctx context.Context, id string) (spec.Receipt, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return spec.Receipt{}, err
	}
	for {
		receipt, err := c.receiptOf(ctx, found)
		// When a workflow is paused in Temporal, the server answers as if it had closed. The SDK reports that with this text and no error type.
		if err == nil || !strings.Contains(err.Error(), "unexpected event type") {
			return receipt, err
		}
		_ = times.Sleep(ctx, refreshEvery)
	}
}

// Receipt returns the receipt of a run that has ended, or [ErrRunning].
func (c *Client) Receipt(ctx context.Context, id string) (spec.Receipt, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return spec.Receipt{}, err
	}
	if found.memo.Running {
		return spec.Receipt{}, mark(ErrRunning, "%q is still running, so it has no receipt yet", id)
	}
	return c.receiptOf(ctx, found)
}

func (c *Client) receiptOf(ctx context.Context, found execution) (receipt spec.Receipt, err error) {
	err = c.temporal.GetWorkflow(ctx, found.memo.ID, found.runID).Get(ctx, &receipt)
	if err = wire.RecoverReceipt(err, &receipt); err != nil {
		return receipt, translate(found.memo.ID, fmt.Errorf("%q has no receipt: %w", found.memo.ID, err))
	}
	return receipt, nil
}

// Cancel asks a run to end as cancelled; [Client.Result] then gives its receipt. It does nothing to a run that has ended.
func (c *Client) Cancel(ctx context.Context, id string) error {
	found, err := c.describe(ctx, id)
	if err != nil || !found.memo.Running {
		return err
	}
	if err := translate(id, c.temporal.CancelWorkflow(ctx, id, "")); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil // it ended meanwhile
}

// HasWorker reports whether a worker has polled the client's task queue in the last 90 seconds.
func (c *Client) HasWorker(ctx context.Context) (bool, error) {
	const lately = 90 * time.Second // a long poll lasts a minute
	queue, err := c.temporal.DescribeTaskQueue(ctx, c.taskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			return true, nil
		}
	}
	return false, err
}
