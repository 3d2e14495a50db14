package probe

import (
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/redact"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxShownEvents = 100
	// traceEpoch starts the IDs of a trace's events, which no run's can be taken for.
	traceEpoch = "probe"
)

// Found is what one poll of a watch made of its items.
type Found struct {
	Count      int          `json:"count"`  // of the events that would go out
	Events     []spec.Event `json:"events"` // the first of them
	Duplicates int          `json:"duplicates"`
	Dropped    int          `json:"dropped"` // by select
}

// subject is the wait or watch that a trace polls for. It does what a workflow does around a poller.
type subject interface {
	run.Poller
	// ask has send make the next request.
	ask(spend *meter.Meter, now time.Time, send sendFunc) (run.Reply, error)
	// learn hears of each response to a poll.
	learn(source.Response)
	// finished says why a probe goes no further although a run would, or "".
	finished() string
	// sumUp adds to a poll what it has found.
	sumUp(*Poll) error
}

type sendFunc func(run.Requester) (run.Reply, error)

func subjectOf(s spec.Spec) subject {
	if watch, ok := s.(spec.Watch); ok {
		w := &tracedWatch{feed: feed.Feed{Epoch: traceEpoch}}
		w.Watch = run.NewWatch(watch, &w.feed, &w.stats)
		return w
	}
	w := new(tracedWait)
	w.Wait = run.NewWait(s.(spec.Wait), &w.machine)
	return w
}

type tracedWait struct {
	*run.Wait
	machine  wait.Machine
	reported *wait.Reading
}

func (w *tracedWait) ask(spend *meter.Meter, now time.Time, send sendFunc) (run.Reply, error) {
	w.Next(spend, now)
	return send(w.Wait)
}

func (*tracedWait) learn(source.Response) {}

func (w *tracedWait) finished() string {
	if w.machine.Phase == wait.PhaseResult {
		return "the job has succeeded, and a run would fetch its result"
	}
	return ""
}

func (w *tracedWait) sumUp(poll *Poll) error {
	if last := w.machine.Last; last != w.reported {
		poll.Wait, poll.Why, w.reported = w.machine.Observation(), text.Clauses(last.Why, last.Evidence), last
	}
	return nil
}

type tracedWatch struct {
	*run.Watch
	feed    feed.Feed
	stats   feed.Stats
	origins []string // that the credential may go to
}

func (w *tracedWatch) ask(spend *meter.Meter, now time.Time, send sendFunc) (run.Reply, error) {
	if w.feed.Expansion.Waiting() > 0 {
		return w.expand(send)
	}
	w.Next(spend, now)
	return send(w.Watch)
}

// expand fetches the first listed item that waits for that.
func (w *tracedWatch) expand(send sendFunc) (reply run.Reply, err error) {
	round, err := w.feed.Expansion.Round()
	if err != nil {
		return reply, err
	}
	items, err := round.Items()
	if err != nil {
		return reply, err
	}
	x := &run.Expander{Spec: &w.Spec, Item: items[0]}
	switch x.URL, err = x.Item.URL(&w.Spec, func(origin string) bool { return slices.Contains(w.origins, origin) }); {
	case err != nil:
		reply.Attempt, err = meter.Attempt{Result: meter.Fatal, Unsent: true, Reason: spec.ReasonRefused, Cause: err.Error()}, nil
	case x.URL == "":
		reply.Attempt, x.Result = x.Item.Unfetched(&w.Spec)
	default:
		reply, err = send(x)
	}
	if reply.Fetched = new(feed.Fetched); x.Result != nil {
		reply.Fetched.Items = []feed.Expanded{*x.Result}
	} else {
		reply.Cause = fmt.Sprintf("expand of the item %q: %s", x.Item.Key(), reply.Cause)
	}
	return reply, err
}

func (w *tracedWatch) learn(r source.Response) { w.origins = r.CredentialOrigins }

func (*tracedWatch) finished() string { return "" }

// sumUp takes the events out as a target would, which lets the watermark move.
func (w *tracedWatch) sumUp(poll *Poll) error {
	box := &w.feed.Inbox
	box.Flush(traceEpoch)
	poll.Watch = &Found{Count: box.Pending(), Events: []spec.Event{}, Duplicates: w.stats.Duplicates, Dropped: w.stats.Dropped}
	for events, err := range box.Events(w.Spec.ID, 0) {
		if err != nil {
			return err
		}
		for _, event := range events[:min(len(events), maxShownEvents-len(poll.Watch.Events))] {
			event.Item = []byte(redact.Redactor{}.Text(string(event.Item)))
			poll.Watch.Events = append(poll.Watch.Events, event)
		}
	}
	w.stats.Duplicates, w.stats.Dropped = 0, 0
	box.Ack(box.Numbered)
	w.feed.Commit()
	return nil
}
