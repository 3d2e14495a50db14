package spec

import (
	"cmp"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// Watch follows a feed and hands on each new or changed item, in order and at least once.
type Watch struct {
	Meta
	Endpoint

	// Items is an expression for the array in a page. Default: the whole body is one item, sent whenever it changes.
	Items string `json:"items,omitempty"`
	// Key is an expression for an item's stable identity. Default: .id
	Key string `json:"key,omitempty"`
	// Updated is an expression for an item's time: RFC 3339 or a common spelling of it, a compact date, or an epoch time.
	Updated string `json:"updated,omitempty"`
	// Version is an expression for an item's version. A known key is sent again when it changes. Default: updated, or . with page.resume.
	Version string `json:"version,omitempty"`
	// Created is an expression for when an item was created. It distinguishes an old item that was edited from a new one.
	Created string `json:"created,omitempty"`
	// Changes lists the changes to send, of which deleted needs store. Default: new and updated.
	Changes []Change `json:"changes,omitzero"`
	// Select is an expression that reshapes an item. If it gives no result, the item is dropped. Default: .
	Select string `json:"select,omitempty"`
	// Expand fetches each new or changed item from a URL of its own.
	Expand Expand `json:"expand,omitzero"`
	// Since asks the server only for what changed after the watermark, which is the latest updated time that has been read.
	Since Since `json:"since,omitzero"`
	// Page says how to reach the next page.
	Page Page `json:"page,omitzero"`
	// Order is newest_first if the feed lists its newest items first, which lets a poll stop before the last page.
	Order Order `json:"order,omitempty"`
	// Start is beginning, now (learn what is there and send nothing), or an RFC 3339 time. Default: beginning.
	Start string `json:"start,omitempty"`
	// Dedup limits how many sent items are remembered, and for how long.
	Dedup Dedup `json:"dedup,omitzero"`
	// Store keeps the watch's place, keys and events in the worker's store instead of workflow history, with no cap on their number.
	Store bool `json:"store,omitempty"`
	// Deletions guards against an API that answers with a part of its list.
	Deletions Deletions `json:"deletions,omitzero"`
	// Retain is how long the store keeps delivered events, to be printed or replayed. Default: 7d.
	Retain Duration `json:"retain,omitempty"`
	// Deliver says where events go. Default: the watch's inbox.
	Deliver Deliver `json:"deliver,omitzero"`
	// Wake pokes a target when the inbox has events.
	Wake Wake `json:"wake,omitzero"`
	// Unhealthy says when the watch shows as unhealthy.
	Unhealthy Unhealthy `json:"unhealthy,omitzero"`
	// Advice says when to advise a move to webhooks.
	Advice AdviceRules `json:"advice,omitzero"`
	// Once ends the watch as satisfied after one complete, delivered poll.
	Once bool `json:"once,omitempty"`
	// Checkpoint is where to continue from. Copy it from an earlier receipt.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// The words that [Watch.Start] takes besides a time.
const (
	StartBeginning = "beginning"
	StartNow       = "now"
)

// Order is the order in which a feed lists its items.
type Order string

// OrderNewestFirst is the one order that changes how a feed is walked.
const OrderNewestFirst Order = "newest_first"

// Since sends the watermark, minus the overlap, in a query parameter or as $since in the body.
type Since struct {
	// Param is the query parameter.
	Param string `json:"param,omitempty"`
	// Format is rfc3339, unix, unix_ms or a Go time layout. Default: rfc3339.
	Format string `json:"format,omitempty"`
	// Zone is the IANA time zone in which to write the time, and to read an item's time that has no zone. Default: UTC.
	Zone string `json:"zone,omitempty"`
	// Overlap is how late a record may become visible and still be caught. Default: 5m.
	Overlap *Duration `json:"overlap,omitempty"`
	// Template is the parameter's whole value, with {since} where the time goes, and {until} for the end of the range if it has one.
	Template string `json:"template,omitempty"`
	// MaxAge limits how far in the past the time may be. Default: no limit.
	MaxAge Duration `json:"max_age,omitempty"`
	// UntilParam is the query parameter for the end of the range, which is now unless window makes it sooner.
	UntilParam string `json:"until_param,omitempty"`
	// Window is the longest range that one request may span, overlap included. A poll then walks up to now, one window at a time. Default: no limit.
	Window Duration `json:"window,omitempty"`
}

// Dedup limits the ledger, which is a watch's record of the keys and versions that it has seen.
type Dedup struct {
	// Window is how long a key is kept after the feed stops listing it. Default: 24h.
	Window Duration `json:"window,omitempty"`
	// MaxKeys limits how many keys are kept, to 30000 at most. Past it the oldest are dropped, and may be sent again.
	// A watch with store has no such limit. Default: 20000.
	MaxKeys int `json:"max_keys,omitempty"`
}

// Deletions applies to a watch whose changes include deleted.
type Deletions struct {
	// AtMost is the largest share of the keys that may vanish at once, unless they are 10 or fewer. Past it no deletion is sent, and
	// the watch is unhealthy until the keys return or this is raised. Default: 0.5.
	AtMost float64 `json:"at_most,omitempty"`
}

// Unhealthy says when a watch shows as unhealthy in lists, its status and the log. It keeps running.
type Unhealthy struct {
	// FailingFor is how long polls, deliveries or pokes may fail, or the inbox stay full. Default: 15m.
	FailingFor Duration `json:"failing_for,omitempty"`
	// SilentFor is how long the watch may go without an event. Default: for ever.
	SilentFor Duration `json:"silent_for,omitempty"`
}

// AdviceRules say when webhooks would serve better than polling.
type AdviceRules struct {
	// EmptyPolls is how many polls in a row may give no event before webhooks are advised. Default: 100.
	EmptyPolls int `json:"empty_polls,omitempty"`
	// Items is how many events within an hour, not counting the first poll's, lead to that advice. Default: 1000.
	Items int `json:"items,omitempty"`
	// HandOff ends the watch as handed_off when the advice is given.
	HandOff bool `json:"hand_off,omitempty"`
}

// Kind returns [KindWatch].
func (Watch) Kind() Kind { return KindWatch }

// WithDefaults returns the watch with its preset and every default filled in.
func (w Watch) WithDefaults() Watch {
	w, _ = w.WithPreset() // Validate reports a bad one
	w.Poll.Every = cmp.Or(w.Poll.Every, Duration(time.Minute))
	w.Endpoint = w.withDefaults()
	w.Retry.DeniedFor = cmp.Or(w.Retry.DeniedFor, new(Duration(15*time.Minute)))
	w.Description = cmp.Or(w.Description, text.Clip(withoutQuery(w.Address()), maxDescriptionBytes/2))
	if w.Format == FormatFeed {
		w.Items, w.Updated = cmp.Or(w.Items, ".items"), cmp.Or(w.Updated, ".updated // .published")
	}
	if w.Format == FormatNDJSON || w.Format == FormatCSV {
		w.Items = cmp.Or(w.Items, ".")
	}
	if w.Items != "" {
		w.Key = cmp.Or(w.Key, ".id")
	}
	if w.Version = cmp.Or(w.Version, w.Updated); w.Version == "" && (w.Items == "" || w.Page.Resume != "") {
		w.Version = "."
	}
	if w.Changes == nil {
		w.Changes = []Change{ChangeNew, ChangeUpdated}
	}
	w.Expand = w.Expand.withDefaults(w.Format)
	w.Select = cmp.Or(w.Select, ".")
	w.Since.Format = cmp.Or(w.Since.Format, "rfc3339")
	w.Since.Zone = cmp.Or(w.Since.Zone, "UTC")
	w.Since.Overlap = cmp.Or(w.Since.Overlap, new(Duration(5*time.Minute)))
	w.Page = w.Page.withDefaults()
	w.Start = cmp.Or(w.Start, StartBeginning)
	w.Dedup.Window = cmp.Or(w.Dedup.Window, Duration(day))
	w.Dedup.MaxKeys = cmp.Or(w.Dedup.MaxKeys, 20000)
	if w.Store {
		w.Retain = cmp.Or(w.Retain, Duration(7*day))
	}
	if slices.Contains(w.Changes, ChangeDeleted) {
		w.Deletions.AtMost = cmp.Or(w.Deletions.AtMost, 0.5)
	}
	w.Wake = w.Wake.withDefaults()
	w.Unhealthy.FailingFor = cmp.Or(w.Unhealthy.FailingFor, Duration(15*time.Minute))
	w.Advice.EmptyPolls, w.Advice.Items = cmp.Or(w.Advice.EmptyPolls, 100), cmp.Or(w.Advice.Items, 1000)
	w.Deliver = w.Deliver.withDefaults()
	return w
}
