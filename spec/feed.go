package spec

import "time"

// Feed has a watch's totals for this run, and says how far it has read.
type Feed struct {
	// Delivered counts the events that a target took or a reader of the inbox acknowledged.
	Delivered int `json:"delivered"`
	// Rejected counts the events that went to the sink that deliver.rejected names.
	Rejected int `json:"rejected,omitempty"`
	// Skipped counts the events that were taken out by hand, with skip.
	Skipped int `json:"skipped,omitempty"`
	// Duplicates counts the items that were listed or pushed again unchanged.
	Duplicates int `json:"duplicates"`
	// Dropped counts the new or changed items for which select gave nothing. One that comes again unchanged is a duplicate.
	Dropped int `json:"dropped,omitempty"`
	// EmptyPolls counts the complete polls that gave no event.
	EmptyPolls int `json:"empty_polls"`
	// NotModified counts the 304 responses.
	NotModified int `json:"not_modified"`
	// Pending counts the events that are not yet delivered or acknowledged.
	Pending int `json:"pending"`
	// Unexpanded counts the listed items that expand has yet to fetch. They are kept as pending events are.
	Unexpanded int `json:"unexpanded,omitempty"`
	// Watermark is the time up to which the feed has been read and handed on.
	Watermark time.Time `json:"watermark,omitzero"`
	// LastCompletePoll is the start time of the last poll that read all the pages it needed.
	LastCompletePoll time.Time `json:"last_complete_poll,omitzero"`
}

// Pushed counts what became of pushed items. An item that select, changes or start left out is in neither count.
type Pushed struct {
	Events     int `json:"events"`
	Duplicates int `json:"duplicates"`
}

// Advice says that webhooks would serve a watch better.
type Advice struct {
	Reason AdviceReason `json:"reason"`
	// Message gives the counts, and what to do.
	Message string `json:"message"`
}

// AdviceReason names the threshold in [AdviceRules] that was crossed.
type AdviceReason string

// The reasons for advice.
const (
	AdviceEmptyPolls AdviceReason = "empty_polls" // the feed is too quiet to be worth polling
	AdviceItems      AdviceReason = "items"       // the feed is too busy for polling to keep up
)
