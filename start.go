package pollkeeper

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// StartOptions adjust [Client.Start].
type StartOptions struct {
	// IDFromSpec derives the ID of a wait or group that has none from its spec, instead of choosing a random one, so
	// that the same call finds the same run. A watch with no ID always gets one from what it polls.
	IDFromSpec bool
	// Fresh starts a watch from nothing, not from the checkpoint of the last run with its ID or from its place in the store.
	Fresh bool
	// Consumed says that [Client.Consume] will read the watch. The watch then waits for that reader before it ends.
	Consumed bool
}

// Started is a run that [Client.Start] began or found.
type Started struct {
	ID string
	// Attached is true if the ID was already running with the same spec.
	Attached bool
}

// Start begins a wait, a watch or a group, and returns at once. An invalid spec gives [ErrInvalid]. If the ID is
// already running, Start attaches to that run if its spec is the same, and gives [ErrConflict] if not.
//
// A watch continues from the checkpoint of the last run with its ID. Each wait in a group is a run of
// its own, with the ID GROUP/NAME, and can be read and steered like any other.
func (c *Client) Start(ctx context.Context, s spec.Spec, options StartOptions) (Started, error) {
	return c.start(ctx, s, options, feed.SameURL)
}

func (c *Client) start(ctx context.Context, s spec.Spec, options StartOptions, rule feed.URLRule) (Started, error) {
	s, err := checked(s)
	if err != nil {
		return Started{}, err
	}
	id := options.idFor(s)
	fingerprint := wire.Fingerprint(s)
	args := []any{s}
	if watch, ok := s.(spec.Watch); ok {
		last, err := c.describe(ctx, id)
		switch {
		case err != nil && !errors.Is(err, ErrNotFound):
			return Started{}, err
		case last.memo.Running && options.Fresh:
			return Started{}, mark(ErrConflict, "%q is running; cancel it before starting it afresh", id)
		case last.memo.Running:
			return attach(last, fingerprint)
		case options.Fresh:
			watch.Checkpoint = ""
		default:
			if watch.Checkpoint, err = c.startingPoint(ctx, watch, last, rule); err != nil {
				return Started{}, err
			}
		}
		given := wire.WatchOptions{HasReader: options.Consumed, Fresh: options.Fresh, URLRule: rule}
		if args[0] = watch; given != (wire.WatchOptions{}) {
			args = append(args, given)
		}
	}

	start := workflowOptions(s, id)
	start.TaskQueue = c.taskQueue
	_, err = c.temporal.ExecuteWorkflow(ctx, start, wire.WorkflowOf(s.Kind()), args...)
	if _, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !running {
		return Started{ID: id}, err
	}
	found, err := c.describe(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return Started{}, mark(ErrConflict, "the ID %q belongs to another workflow; choose another id", id)
	} else if err != nil {
		return Started{}, err
	}
	return attach(found, fingerprint)
}

// workflowOptions give a run its memo from the start, so that lists show it before any worker has taken it.
func workflowOptions(s spec.Spec, id string) client.StartWorkflowOptions {
	watch, _ := s.(spec.Watch)
	summary := spec.Summary{Kind: s.Kind(), ID: id, Description: wire.Describe(s), Labels: s.Metadata().Labels}
	return client.StartWorkflowOptions{
		ID:                                       id,
		StaticSummary:                            wire.StaticSummary(s),
		Memo:                                     map[string]any{wire.MemoKey: wire.Memo{Summary: summary, Fingerprint: wire.Fingerprint(s), Store: watch.Store}},
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
}

func attach(found execution, fingerprint string) (Started, error) {
	if found.memo.Fingerprint != fingerprint {
		return Started{}, mark(ErrConflict, "%q is running with a different spec; change it with update, cancel it, or choose another id", found.memo.ID)
	}
	return Started{ID: found.memo.ID, Attached: true}, nil
}

// checked validates a spec and returns it as a value. Callers may pass a pointer, which also implements Spec.
func checked(s spec.Spec) (spec.Spec, error) {
	if err := s.Validate(); err != nil {
		return nil, mark(ErrInvalid, "%v", err)
	}
	return reflect.Indirect(reflect.ValueOf(s)).Interface().(spec.Spec), nil
}

// startingPoint returns the checkpoint that a watch continues from: the one in its spec, or else the one that its last run left.
func (c *Client) startingPoint(ctx context.Context, watch spec.Watch, last execution, rule feed.URLRule) (checkpoint string, err error) {
	if checkpoint = watch.Checkpoint; checkpoint == "" && last.memo.Kind == spec.KindWatch {
		if checkpoint, err = c.checkpointOf(ctx, last); err != nil {
			return "", fmt.Errorf("the last run's checkpoint cannot be read (--fresh, or apply --start-over ID, starts without it): %w", err)
		}
	}
	if _, err := feed.Restore(checkpoint, new(watch.WithDefaults()), "", rule); err != nil {
		return "", mark(ErrInvalid, "%v", err)
	}
	return checkpoint, nil
}

// idFor returns the ID under which to run a spec.
func (o StartOptions) idFor(s spec.Spec) string {
	if id := wire.IDOf(s); id != "" {
		return id
	}
	if o.IDFromSpec {
		return fmt.Sprintf("%s-%.12s", s.Kind(), wire.Fingerprint(s))
	}
	return fmt.Sprintf("%s-%.12s", s.Kind(), strings.ToLower(rand.Text()))
}
