package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const resultTooLarge = "the result is over the limit of 32 MiB after decompression; set result_sink to stream it to a sink"

type namedSink struct {
	sink.Sink
	name string
}

func (s *namedSink) blame(err error) string { return refusal("sink %q: %v", s.name, err).Refusal }

// resultSink returns the sink that this request's body goes to, or nil. A wait that names an unknown
// sink is refused at its first request, not once its job is done.
func (a *activities) resultSink(r reader) (target *namedSink, fatal *meter.Attempt) {
	w, ok := r.(waitReader)
	if !ok || w.spec.ResultSink == "" {
		return nil, nil
	}
	found, err := a.sink(w.spec.ResultSink)
	if err != nil {
		return nil, &meter.Attempt{Result: meter.Fatal, Unsent: true, Reason: spec.ReasonRefused, Cause: refusal("result_sink: %v", err).Refusal}
	}
	if !w.next.Result {
		return nil, nil
	}
	return &namedSink{found, w.spec.ResultSink}, nil
}

func fetchesResult(r reader) bool {
	w, ok := r.(waitReader)
	return ok && w.next.Result
}

// stream makes the request for a result. It is answered only once the sink has taken the whole body.
func (a *activities) stream(ctx context.Context, r reader, request source.Request, pass *origin.Permit, clock clock, target *namedSink) wire.Reply {
	result, err := target.OpenResult(activity.GetInfo(ctx).WorkflowExecution.ID)
	if err != nil {
		pass.Done(origin.Unsent, "")
		return wire.Reply{Attempt: meter.Attempt{Result: meter.Failed, Unsent: true, Cause: target.blame(err)}}
	}
	defer result.Close()
	request.Stream = result
	got, failure := a.client.Do(ctx, request)
	switch {
	case result.Err() != nil:
		pass.Done(origin.Alive, "")
		return wire.Reply{Attempt: meter.Attempt{Result: meter.Failed, Cause: target.blame(result.Err())}}
	case failure != nil:
		return unanswered(ctx, r, failure, pass)
	}
	reply := a.answered(r, got, pass, clock)
	if reply.Result != meter.Answered {
		return reply
	}
	if err := result.Commit(ctx); err != nil {
		reply.Result, reply.Cause, reply.Reading = meter.Failed, target.blame(err), nil
		if ctx.Err() != nil {
			reply.Result = meter.Interrupted
		}
	}
	return reply
}
