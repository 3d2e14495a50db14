package spec

import (
	"encoding/json"
	"time"
)

// Event is a new, changed or deleted item of a watch.
type Event struct {
	// ID is the same if the event is delivered again, and no other event has it.
	ID    string `json:"id"`
	Watch string `json:"watch"`
	// Key is the item's key as text.
	Key    string    `json:"key"`
	Change Change    `json:"change"`
	SeenAt time.Time `json:"seen_at"`
	// Item is the item as select reshaped it. Numbers in it lose no precision. It is null if the item was deleted.
	Item json.RawMessage `json:"item"`
	// Rejected is why the target rejected the event. It is set only for the sink that deliver.rejected names.
	Rejected string `json:"rejected,omitempty"`
}

// Change is what happened to an item.
type Change string

// The changes.
const (
	ChangeNew     Change = "new"     // its key was not known
	ChangeUpdated Change = "updated" // its version changed, or its created time shows that it is not new
	ChangeDeleted Change = "deleted" // two complete walks in a row did not list its key; only with a store
)
