package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// health is a watch's value of the search attribute PollkeeperClass. It is empty until something is known.
type health string

const (
	healthy   health = "healthy"
	failing   health = "failing" // something has failed, but not yet for unhealthy.failing_for
	unhealthy health = "unhealthy"
	paused    health = "paused"
)

// recoveryGap is the least time between two changes from failing to healthy, since each change is an event in history.
const recoveryGap = 5 * time.Minute

func healthOf(isPaused, isUnhealthy, isFailing, isAnswered bool) health {
	switch {
	case isPaused:
		return paused
	case isUnhealthy:
		return unhealthy
	case isFailing:
		return failing
	case isAnswered:
		return healthy
	}
	return ""
}

// classToIndex is empty while replaying release 1, which gave a watch no class.
func (w *watcher) classToIndex() health {
	if !w.release.current {
		return ""
	}
	last, _ := w.poller.Observe()
	return healthOf(w.Paused, w.LoggedUnhealthy, len(w.failing()) > 0, last != nil)
}

// indexHealth keeps PollkeeperClass up to date until the run closes. A watch that fails again soon after a
// recovery stays failing until recoveryGap has passed, however often its API comes and goes meanwhile.
func (w *watcher) indexHealth(ctx workflow.Context) {
	if !w.display.searchable {
		return
	}
	w.release.reached(ctx) // a run that only delivers its last events has not asked
	for w.phase() != closing {
		class, earliest := w.classToIndex(), w.RecoveredAt.Add(recoveryGap)
		switch recovered := w.Indexed == failing && class == healthy; {
		case class == w.Indexed:
			awaitUntil(ctx, time.Time{}, "", func() bool { return w.phase() == closing || w.classToIndex() != class })
		case recovered && now(ctx).Before(earliest):
			awaitUntil(ctx, earliest, "class check", func() bool { return w.phase() == closing || w.Paused || w.LoggedUnhealthy })
		default:
			if recovered {
				w.RecoveredAt = now(ctx)
			}
			w.Indexed, w.display.health = class, class
			w.show(ctx)
		}
	}
}
