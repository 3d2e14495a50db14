package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
)

// stream makes a request whose body goes to a sink. It counts as answered only once the sink has taken the whole body.
func (a *activities) stream(ctx context.Context, from source.Source, p run.Requester, request source.Request, permit *origin.Permit, now func() time.Time, sink string) run.Reply {
	blame := func(err error) string { return refusal("sink %q: %v", sink, err).Refusal }
	result, err := a.openResult(ctx, sink)
	if err != nil {
		permit.Done(origin.Unsent, "")
		return run.Reply{Attempt: meter.Attempt{Result: meter.Failed, Unsent: true, Cause: blame(err)}}
	}
	defer result.Close()

	request.Stream = result
	got, failure := from.Do(ctx, request)
	if result.Err() != nil {
		permit.Done(origin.Answered, "")
		return run.Reply{Attempt: meter.Attempt{Result: meter.Failed, Cause: blame(result.Err())}}
	}
	reply := a.read(ctx, p, got, failure, permit, now)
	if reply.Result != meter.Answered {
		return reply
	}
	if err := result.Commit(ctx); err != nil {
		reply.Result, reply.Cause, reply.Reading = meter.Failed, blame(err), nil
		if ctx.Err() != nil {
			reply.Result = meter.Interrupted
		}
	}
	return reply
}

func (a *activities) openResult(ctx context.Context, name string) (*sink.Result, error) {
	target, err := a.sink(name)
	if err != nil {
		return nil, err
	}
	return target.OpenResult(activity.GetInfo(ctx).WorkflowExecution.ID)
}
