package pollkeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	querypb "go.temporal.io/api/query/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

var (
	// errNoAnswer marks a query that may be answered if it is sent again.
	errNoAnswer = errors.New("no answer to a query")
	// errQueryFailed marks a query that would fail again.
	errQueryFailed = errors.New("a query failed")
)

// pausedInTemporal describes a workflow that was paused with Temporal's own tools. Such a workflow takes no query or update.
const pausedInTemporal = `paused in Temporal; undo that with "temporal workflow unpause"`

// rejection is the SDK's error for a query to such a workflow.
type rejection interface {
	error
	QueryRejected() *querypb.QueryRejected
}

func query[T any](ctx context.Context, c *Client, id, name string, args ...any) (answer T, err error) {
	encoded, err := c.temporal.QueryWorkflow(ctx, id, "", name, args...)
	if _, rejected := errors.AsType[rejection](err); rejected {
		return answer, mark(errNoAnswer, "%q is %s", id, pausedInTemporal)
	} else if err != nil {
		return answer, translate(id, err)
	}
	return answer, encoded.Get(&answer)
}

// unanswered marks the error of a query to a running workflow as errNoAnswer or errQueryFailed.
func (c *Client) unanswered(ctx context.Context, asked execution, err error) error {
	if !isTransient(err) && !cannotReplay(err) {
		// If the run has ended meanwhile, as it does on a bad spec, its own error says more than this one.
		if found, unknown := c.describe(ctx, asked.memo.ID); unknown == nil && found.memo.Running && found.runID == asked.runID {
			return fmt.Errorf("%w on %q: %w", errQueryFailed, asked.memo.ID, err)
		}
	}
	return fmt.Errorf("%w: %w", errNoAnswer, err)
}

// cannotReplay reports whether a query went to a worker that could not replay the run's history. That
// happens to an old worker during a rolling upgrade, and another worker may still answer.
func cannotReplay(err error) bool {
	failed, ok := errors.AsType[*serviceerror.QueryFailed](err)
	if !ok {
		return false
	}
	// The SDK gives these three failures no error type. TMPRL1100 is its code for nondeterminism.
	return failed.Failure.GetApplicationFailureInfo().GetType() == "PanicError" ||
		slices.ContainsFunc([]string{"Workflow panic", "TMPRL1100", "unable to find workflow type"},
			func(sign string) bool { return strings.Contains(failed.Message, sign) })
}

// awaitQuery repeats a query until a worker answers it, so that it waits for a worker as an update does.
func awaitQuery[T any](ctx context.Context, c *Client, found execution, name string, args ...any) (T, error) {
	for {
		answer, err := query[T](ctx, c, found.memo.ID, name, args...)
		if found.suspended || !isTransient(err) && !cannotReplay(err) {
			return answer, err
		}
		if times.Sleep(ctx, refreshEvery) != nil {
			return answer, fmt.Errorf("%w: %w", err, ctx.Err())
		}
	}
}
