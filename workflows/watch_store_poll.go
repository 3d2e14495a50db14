package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// maxWalkPages bounds what one lost Walk activity is charged.
	maxWalkPages = 1000
	// From this many pages an activity on, a walk counts as long.
	longWalkPages = 16
	// sweepTimeout is how long the transaction at the end of a walk may take, which can go through every key.
	sweepTimeout = time.Hour
)

// poll has one activity read several pages. It may read twice as many as the last one did, so a short list is
// charged little for a crash, and a target that refuses is found out early.
func (s *inStore) poll(ctx workflow.Context) {
	w, e := s.w, s.w.Endpoint()
	before := w.Meter.Requests
	s.polledBefore = s.Counts.Polled
	input := wire.WalkInput{Snapshot: s.poller.Snapshot(), Now: now(ctx), Meter: w.Meter, Requests: w.Meter.PagesAllowed(e, max(s.Pages, min(s.Counts.Unexpanded, w.Spec.Expand.Concurrency)))}
	reply := w.pollSeveral(ctx, wire.WalkActivity, fmt.Sprintf("%s (pages: up to %d)", w.requestSummary(), input.Requests), input, input.Requests, sweepTimeout)
	if s.Pages = min(2*(w.Meter.Requests-before), maxWalkPages); reply.Result != meter.Answered {
		s.Pages = 1
	}
}

// awaited lets a long walk read one activity's pages while those of the one before are delivered.
func (s *inStore) awaited() int64 {
	if s.Counts.Walking && s.Pages >= longWalkPages {
		return s.polledBefore
	}
	return s.Counts.Polled
}

func (s *inStore) step(ctx workflow.Context, reply run.Reply) run.Result {
	step := s.poller.Step(&s.w.Meter, reply, now(ctx))
	if walked := reply.Walked; walked != nil {
		if walked.Found {
			s.w.LastEventAt = now(ctx)
		}
		if walked.StoreFailure != "" {
			s.fail(ctx, walked.StoreFailure, true)
		} else if !reply.Unsent {
			s.worked()
		}
		s.learn(ctx, walked.Counts, time.Time{})
	}
	return step
}
