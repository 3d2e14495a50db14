package activities

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// stepperOf returns a stepper that works on the state in result.
func stepperOf(in wire.ShiftInput, result *wire.ShiftResult) stepper {
	if in.Watch != nil {
		return &watchStepper{spec: in.Watch.WithDefaults(), result: result}
	}
	return &waitStepper{spec: in.Wait.WithDefaults(), result: result, movedAt: in.Machine.MovedAt}
}

type waitStepper struct {
	spec    spec.Wait
	result  *wire.ShiftResult
	movedAt time.Time // when the shift began
}

func (*waitStepper) kind() spec.Kind            { return spec.KindWait }
func (s *waitStepper) endpoint() *spec.Endpoint { return &s.spec.Endpoint }

func (s *waitStepper) next(now time.Time) reader {
	return waitReader{spec: &s.spec, next: s.result.Machine.Task(&s.spec, now).Within(&s.spec, &s.result.Meter, now)}
}

func (s *waitStepper) absorb(reply wire.Reply, now time.Time) bool {
	machine, spend := *s.result.Machine, s.result.Meter
	if !machine.Step(&s.spec, &spend, reply.Attempt, reply.Reading, now).Quiet {
		return false
	}
	*s.result.Machine, s.result.Meter = machine, spend
	return true
}

func (s *waitStepper) describe(progress *wire.Progress) bool {
	progress.Last = s.result.Machine.Observation()
	return s.result.Machine.MovedAt.After(s.movedAt)
}

type watchStepper struct {
	spec    spec.Watch
	result  *wire.ShiftResult
	request feed.Task
}

func (*watchStepper) kind() spec.Kind            { return spec.KindWatch }
func (s *watchStepper) endpoint() *spec.Endpoint { return &s.spec.Endpoint }

func (s *watchStepper) next(now time.Time) reader {
	s.request = s.result.Cursor.Task(&s.spec, now)
	return watchReader{spec: &s.spec, next: s.request}
}

func (s *watchStepper) absorb(reply wire.Reply, now time.Time) bool {
	cursor, tally, spend := *s.result.Cursor, *s.result.Stats, s.result.Meter
	exchange := feed.Exchange{Request: s.request, Attempt: reply.Attempt, Page: reply.Page}
	if !cursor.Step(&s.spec, &spend, &tally, exchange, feed.Yield{}, now).Quiet {
		s.result.Request = &s.request
		return false
	}
	cursor.Commit() // a quiet poll has no events to wait for
	*s.result.Cursor, *s.result.Stats, s.result.Meter = cursor, tally, spend
	return true
}

func (s *watchStepper) describe(progress *wire.Progress) bool {
	progress.Last, progress.Feed = s.result.Stats.Observation(), new(s.result.Stats.Totals(s.result.Cursor))
	return false
}
