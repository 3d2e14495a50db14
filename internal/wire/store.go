package wire

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/spec"
)

// WalkInput is the input of the Walk activity, whose result is a run.Reply.
type WalkInput struct {
	run.Snapshot
	Now      time.Time   `json:"now"`
	Meter    meter.Meter `json:"meter"`
	Requests int         `json:"requests"` // the most that the activity may make
}

// MaxWarnings is how many warnings a watch keeps, and so the most that a Walk reports.
const MaxWarnings = 20

// EventsPageBytes is how many bytes of packed records an EventsPage has at most. In base64 they fit a payload.
const EventsPageBytes = 1 << 20

// EventsRequest is the input of EventsQuery. The zero value asks for the oldest pending events.
type EventsRequest struct {
	After int64     `json:"after,omitempty"` // the number of the last event that is not wanted
	Kept  bool      `json:"kept,omitempty"`  // delivered events are wanted too
	Since time.Time `json:"since,omitzero"`  // batches from before this time may be left out
	// Offset is how many bytes of the first batch's records the reader has already.
	Offset int `json:"offset,omitempty"`
}

// EventsPage is the answer to EventsQuery. It has no batch if there is no such event.
type EventsPage struct {
	Batches []inbox.Batch `json:"batches,omitempty"`
	After   int64         `json:"after,omitempty"` // the events up to this number are to be skipped
	Skips   inbox.Skips   `json:"skips,omitempty"` // and so are these
	// Partial says that there is one batch, whose records go on past these.
	Partial bool        `json:"partial,omitempty"`
	Counts  feed.Counts `json:"counts"`
	// Unavailable says why the store could not be read this time. Nothing else is then set.
	Unavailable string `json:"unavailable,omitempty"`
}

// Inbox returns the page's events as an inbox in which they are pending.
func (p EventsPage) Inbox() inbox.Inbox {
	box := inbox.Inbox{Batches: p.Batches, Acked: p.After, Numbered: p.After, Skips: p.Skips}
	if n := len(p.Batches); n > 0 {
		box.Numbered = p.Batches[n-1].Last()
	}
	return box
}

// Events iterates over the page's events, a batch at a time.
func (p EventsPage) Events(watch string) iter.Seq2[[]spec.Event, error] {
	return new(p.Inbox()).Events(watch, p.After)
}

// From returns the part of a page that begins at an offset in its first batch, and fits a payload.
func (p EventsPage) From(offset int) EventsPage {
	if len(p.Batches) > 0 && (offset > 0 || len(p.Batches[0].Records) > EventsPageBytes) {
		batch := p.Batches[0]
		rest := batch.Records[min(max(offset, 0), len(batch.Records)):]
		batch.Records, p.Partial = rest[:min(len(rest), EventsPageBytes)], len(rest) > EventsPageBytes
		p.Batches = []inbox.Batch{batch}
	}
	return p
}

// AckAsOf returns the input of an AckUpdate that does nothing if the watch has had more than so many replays.
// Otherwise a reader's acknowledgement that crossed a replay would swallow it.
func AckAsOf(event string, replays int) string { return event + "@" + strconv.Itoa(replays) }

// ParseAck splits the input of an AckUpdate. Replays is nil if the input is only an event's ID.
func ParseAck(input string) (event string, replays *int) {
	event, digits, _ := strings.Cut(input, "@")
	count, err := strconv.Atoi(digits)
	if err != nil {
		return input, nil
	}
	return event, &count
}

// ReplayInput is the input of ReplayUpdate, whose result is the count of events.
type ReplayInput struct {
	Since time.Time `json:"since"`
}
