package feed

import (
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Stats is a run's totals. It is stored in history, so its JSON names are fixed.
type Stats struct {
	spec.Feed
	LastAt     time.Time `json:"last_at,omitzero"`
	LastStatus int       `json:"last_status,omitempty"`

	CaughtUp    bool         `json:"caught_up,omitempty"` // the run's first poll is complete
	EmptyStreak int          `json:"empty_streak,omitempty"`
	Recent      hourly       `json:"recent,omitzero"`
	Advice      *spec.Advice `json:"advice,omitempty"`
	// Ending is one that a page has called for, and that waits until the page's items are expanded.
	Ending *outcome.Ending `json:"ending,omitempty"`
}

// Totals returns the totals with the cursor's times added. The caller fills in Pending.
func (t *Stats) Totals(c *Cursor) spec.Feed {
	totals := t.Feed
	totals.Watermark, totals.LastCompletePoll = c.Watermark, c.CompletedAt
	return totals
}

// Observation returns the last response as users see it, or nil.
func (t *Stats) Observation() *spec.Observation {
	if t.LastAt.IsZero() {
		return nil
	}
	return &spec.Observation{At: t.LastAt, HTTPStatus: t.LastStatus}
}

// AddShift returns a run's totals with those of a shift added.
func AddShift(run, shift spec.Feed) spec.Feed {
	run.Duplicates, run.EmptyPolls, run.NotModified = run.Duplicates+shift.Duplicates, run.EmptyPolls+shift.EmptyPolls, run.NotModified+shift.NotModified
	run.Dropped += shift.Dropped
	run.Watermark, run.LastCompletePoll = shift.Watermark, shift.LastCompletePoll
	return run
}

// hourly counts events over the last hour, by the minute.
type hourly struct {
	Minute int64   `json:"minute"`
	Counts [60]int `json:"counts"`
}

// add counts events, and returns the count for the hour.
func (h *hourly) add(events int, now time.Time) (total int) {
	minute, size := max(now.Unix()/60, h.Minute), int64(len(h.Counts))
	for stale := max(h.Minute, minute-size) + 1; stale <= minute; stale++ {
		h.Counts[stale%size] = 0
	}
	h.Minute = minute
	h.Counts[minute%size] += events
	for _, count := range h.Counts {
		total += count
	}
	return total
}

// count adds a page's events, and returns advice if there are so many that webhooks would serve better.
func (t *Stats) count(w *spec.Watch, events int, now time.Time) *spec.Advice {
	if events == 0 || !t.CaughtUp {
		return nil
	}
	total := t.Recent.add(events, now)
	if total < w.Advice.Items {
		return nil
	}
	return &spec.Advice{Reason: spec.AdviceItems, Message: fmt.Sprintf(
		"%d items came within an hour (advice.items is %d), and polling will not go faster than every %s; %s",
		total, w.Advice.Items, w.Poll.Every, moveToWebhooks)}
}

// complete adds a complete poll, and returns advice if so many are empty that webhooks would serve better.
func (t *Stats) complete(w *spec.Watch, empty bool) *spec.Advice {
	t.CaughtUp = true
	if !empty {
		t.EmptyStreak = 0
		return nil
	}
	t.EmptyPolls++
	if t.EmptyStreak++; t.EmptyStreak < w.Advice.EmptyPolls {
		return nil
	}
	return &spec.Advice{Reason: spec.AdviceEmptyPolls, Message: fmt.Sprintf(
		"%d polls in a row found nothing (advice.empty_polls is %d); %s", t.EmptyStreak, w.Advice.EmptyPolls, moveToWebhooks)}
}

const moveToWebhooks = "if the API has webhooks, push their items to this watch and then pause it or raise poll.every"
