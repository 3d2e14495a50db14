package wire

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/reject"
	"github.com/pollkeeper/pollkeeper/spec"
)

// DeliverInput is the input of the Deliver activity.
type DeliverInput struct {
	Target spec.Target `json:"target"`
	Events inbox.Batch `json:"events,omitzero"`
	// Store takes the place of Events: the activity reads the pending events there, and acknowledges those that it delivers.
	Store *feed.Handle `json:"store,omitempty"`
	// Batch is how many of the events to deliver, unless the target ignores repeats.
	Batch   int           `json:"batch"`
	Timeout time.Duration `json:"timeout"`        // for a webhook
	Body    string        `json:"body,omitempty"` // the spec's deliver.body
	// OneBatch says to report after one batch, even if a store has more.
	OneBatch bool `json:"one_batch,omitempty"`
	// Aside says that the target is the sink for rejected events. It gets only that event, and only if it is still the oldest.
	Aside *Aside `json:"aside,omitempty"`
	// Fetch takes the place of Target: the activity returns a batch, and the workflow hands it on.
	Fetch bool `json:"fetch,omitempty"`
}

// Aside is an event to set aside.
type Aside struct {
	Event  string `json:"event"`
	Reason string `json:"reason"`
}

// PokeInput is the input of the Poke activity.
type PokeInput struct {
	Target  spec.Target   `json:"target"`
	ID      string        `json:"id"` // the same when a refused poke is tried again
	Poke    spec.Poke     `json:"poke"`
	Timeout time.Duration `json:"timeout"` // for a webhook
}

// SendResult is the result of the Deliver and Poke activities. A refusal is a result, and the workflow tries again unless it is final.
type SendResult struct {
	Delivered int `json:"delivered,omitempty"`
	// Idempotent says that the target ignores repeats, so it can be given more than a batch at a time.
	Idempotent bool          `json:"idempotent,omitempty"`
	Refusal    string        `json:"refusal,omitempty"`
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	// Final says that no later try can succeed.
	Final bool `json:"final,omitempty"`
	// Refused is set with a Refusal of events, if the activity got as far as offering them.
	Refused reject.Offer `json:"refused,omitzero"`
	// Events answers a Fetch.
	Events []spec.Event `json:"events,omitempty"`

	// These are set for events from a store.
	Counts       *feed.Counts `json:"counts,omitempty"`
	StoredAt     time.Time    `json:"stored_at,omitzero"` // of the oldest that was delivered
	StoreFailure string       `json:"store_failure,omitempty"`
}

// WatchOptions is the second argument of a watch's first run, where later runs have their state.
type WatchOptions struct {
	// HasReader says that a reader is following the inbox, so an ending watch waits briefly for it to finish.
	HasReader bool `json:"attended,omitempty"`
	// Fresh says that what the store has under this ID is to be forgotten.
	Fresh bool `json:"fresh,omitempty"`
	// URLRule says whether the checkpoint or the store may be from another url.
	URLRule feed.URLRule `json:"keep_place,omitempty"`
	// Subscriber is the workflow that gets the events, if one has subscribed.
	Subscriber Host `json:"subscriber,omitzero"`
}

// ReaderPingEvery is how often a busy reader of the inbox says that it is still there.
const ReaderPingEvery = 3 * time.Second

// ReaderStatus is the input of the attend update.
type ReaderStatus struct {
	Left bool `json:"left,omitempty"`
}
