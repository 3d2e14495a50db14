package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// poke offers a poke to a target once. A failure is a result and not an error, because the workflow decides when to try again.
func (a *activities) poke(ctx context.Context, in wire.PokeInput) (wire.SendResult, error) {
	ctx, heartbeat := keepAlive(ctx, wire.Progress{})
	defer heartbeat.stop()

	switch target := in.Target; {
	case target.Sink == "" && target.Workflow == "":
		result, _ := a.post(ctx, fetch.Message{
			URL: target.Webhook, Credential: target.Credential, Timeout: in.Timeout,
			ID: in.ID, Body: sink.PokeEnvelope(in.Poke, time.Now()),
		})
		return result, nil
	case target.Workflow != "":
		if err := startOnce(ctx, activity.GetClient(ctx), target, activity.GetInfo(ctx).TaskQueue, in.ID, in.Poke); err != nil {
			return refusal("cannot start workflow %q: %v", target.Workflow, err), nil
		}
	default:
		named, err := a.sink(target.Sink)
		if err != nil {
			return refusal("%v", err), nil
		}
		if err := named.Poke(ctx, in.Poke); err != nil {
			return refusal("sink %q: %v", target.Sink, err), nil
		}
	}
	return wire.SendResult{}, nil
}
