package workflows

import "github.com/pollkeeper/pollkeeper/spec"

// phase is where a watch stands in its life. The coroutines that poll, deliver, poke and check health all go by it.
type phase int

const (
	polling  phase = iota // it has no ending yet
	draining              // polling is over, and it delivers its pending events for as long as that takes
	stopping              // it was told to stop, and gives its pending events a short time
	givenUp               // its consumer will not take the events, so nothing more is sent
	closing               // the run is about to end or continue as new, so nothing new may start
)

func (w *watcher) phase() phase {
	switch {
	case w.closed:
		return closing
	case w.Ending == nil:
		return polling
	case w.Ending.IsUrgent():
		return stopping
	case w.Ending.Reason == spec.ReasonUndeliverable:
		return givenUp
	}
	return draining
}
