package pollkeeper

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Client starts, reads and steers runs from outside a workflow. It is safe for concurrent use.
type Client struct {
	temporal  client.Client
	taskQueue string
	converter converter.DataConverter
}

// ClientOptions configure a [Client].
type ClientOptions struct {
	// TaskQueue is where runs start. Default: [DefaultTaskQueue].
	TaskQueue string
	// DataConverter must be the Temporal client's own, if that has one. It decodes memos and heartbeats.
	DataConverter converter.DataConverter
}

// NewClient returns a client over the host's Temporal client, which stays the host's to close.
func NewClient(temporal client.Client, options ClientOptions) *Client {
	c := &Client{temporal: temporal, taskQueue: cmp.Or(options.TaskQueue, DefaultTaskQueue), converter: options.DataConverter}
	if c.converter == nil {
		c.converter = converter.GetDefaultDataConverter()
	}
	return c
}

// StartOptions adjust [Client.Start].
type StartOptions struct {
	// IDFromSpec derives a missing ID from the spec instead of drawing one, so the same call finds the same run.
	IDFromSpec bool
}

// Started is a run that [Client.Start] began or found.
type Started struct {
	ID string
	// Attached is true if the ID was already running with the same spec.
	Attached bool
}

// Start begins a run and returns at once. An ID that is running is attached to if its spec is the
// same, and is [ErrConflict] if not.
func (c *Client) Start(ctx context.Context, s spec.Spec, options StartOptions) (Started, error) {
	if err := s.Validate(); err != nil {
		return Started{}, mark(ErrInvalid, "%v", err)
	}
	id, fingerprint := idOf(s, options), wire.Fingerprint(s)
	summary := spec.Summary{Kind: s.Kind(), ID: id, Description: wire.Describe(s), Labels: s.Metadata().Labels}
	_, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                                       id,
		TaskQueue:                                c.taskQueue,
		StaticSummary:                            wire.StaticSummary(s),
		Memo:                                     map[string]any{wire.MemoKey: wire.Memo{Summary: summary, Fingerprint: fingerprint}},
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, wire.WorkflowOf(s.Kind()), s)
	if _, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !running {
		return Started{ID: id}, err
	}

	found, err := c.describe(ctx, id)
	switch {
	case errors.Is(err, ErrNotFound):
		return Started{}, mark(ErrConflict, "the ID %q belongs to another workflow; choose another id", id)
	case err != nil:
		return Started{}, err
	case found.memo.Fingerprint != fingerprint:
		return Started{}, mark(ErrConflict, "%q is running with a different spec; change it with update, cancel it, or choose another id", id)
	}
	return Started{ID: id, Attached: true}, nil
}

func idOf(s spec.Spec, options StartOptions) string {
	switch {
	case s.Metadata().ID != "":
		return s.Metadata().ID
	case options.IDFromSpec:
		return fmt.Sprintf("%s-%.12s", s.Kind(), wire.Fingerprint(s))
	}
	return fmt.Sprintf("%s-%.12s", s.Kind(), strings.ToLower(rand.Text()))
}

// Result waits for a run to end and returns its receipt, whatever the outcome.
func (c *Client) Result(ctx context.Context, id string) (spec.Receipt, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return spec.Receipt{}, err
	}
	return c.receiptOf(ctx, found)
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

// HasWorker reports whether a worker has lately polled the client's task queue.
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
