package feed

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
)

// Handle is what a run knows of its watch's rows in a store. The store finds the rows by the run's namespace and ID,
// and uses the handle only to check that they are the ones the run has had.
type Handle struct {
	Store string `json:"store"` // the store's own ID
	Watch int64  `json:"watch"` // changes when the watch starts over
	// Epoch starts the IDs of new events, and changes each time that a run opens the watch. A page is stored only under
	// the current epoch, so an activity that was given up for lost cannot write.
	Epoch    string `json:"epoch"`
	Revision int64  `json:"revision"` // rises with each transaction
}

// Queue says how far a watch's events have come. They are numbered from 1.
type Queue struct {
	Numbered int64 `json:"numbered,omitempty"` // the last that was queued
	Polled   int64 `json:"polled,omitempty"`   // the last that polling queued
	Acked    int64 `json:"acked,omitempty"`    // the last that was delivered or acknowledged
	Gaps     int   `json:"gaps,omitempty"`     // how many after that one have been skipped
	// AsideInRow is how many events were set aside since one was last delivered.
	AsideInRow int `json:"aside_in_row,omitempty"`
}

// Dropped counts the events that left the queue without being delivered.
type Dropped struct {
	Rejected int `json:"rejected,omitempty"`
	Skipped  int `json:"skipped,omitempty"`
}

// Pending returns how many events are still to be delivered or acknowledged.
func (q Queue) Pending() int { return int(q.Numbered-q.Acked) - q.Gaps }

// Counts is all that a workflow learns of a feed that is in a store. It is stored in history.
type Counts struct {
	Handle
	Queue
	Delivered   int64     `json:"delivered,omitempty"` // over all runs, replays included
	Dropped     Dropped   `json:"dropped,omitzero"`    // over all runs
	Replays     int       `json:"replays,omitempty"`   // how often Acked has been moved back
	Buffered    bool      `json:"buffered,omitempty"`  // some events have no number yet
	Unexpanded  int       `json:"unexpanded,omitempty"`
	Walking     bool      `json:"walking,omitempty"`
	Watermark   time.Time `json:"watermark,omitzero"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
	Withheld    Withheld  `json:"withheld,omitzero"`
}

// MoveTo copies a feed's keys to another ledger, which the feed uses from then on.
func (f *Feed) MoveTo(other ledger.Ledger) error {
	f.Keys = other
	f.Cursor.Cached = nil // a checkpoint has only hashes, so the next walk must read each key to learn its name
	return f.ledger.CopyTo(other)
}
