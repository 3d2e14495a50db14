package feed

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/spec"
)

// A checkpoint is "pk", its format's version, a dot, and the compressed JSON of a checkpoint in base64.
const checkpointVersion = 2

type checkpoint struct {
	Spec      SpecHashes  `json:"rules"`
	Cursor    Cursor      `json:"cursor"`
	Ledger    []byte      `json:"ledger"`
	Inbox     inbox.Inbox `json:"inbox"`
	Expansion Expansion   `json:"expansion,omitzero"`
	// Store is the ID of the store that has the feed. If it is set, the cursor and ledger here are empty, and the inbox has only counts.
	Store string `json:"store,omitempty"`
	// StoreURL is AnyURL if the run took a new url, and the store may not have heard of it.
	StoreURL URLRule `json:"keep_place,omitempty"`
}

var errLeavesStore = errors.New("store: the watch's place is in a store, and cannot move out; keep store: true, or start it with --fresh")

// Checkpoint returns the feed as text. Trim it first, or the text may exceed Temporal's limit on a payload.
func (f *Feed) Checkpoint(w *spec.Watch) string {
	return checkpoint{Spec: HashSpec(w), Cursor: f.Cursor, Ledger: f.ledger.Pack(), Inbox: f.Inbox, Expansion: f.Expansion}.encode()
}

// StoreCheckpoint returns a checkpoint which says only that the feed is in the store with that ID, and how many events are pending there.
// The next run opens the store under rule.
func StoreCheckpoint(w *spec.Watch, store string, queue Queue, rule URLRule) string {
	return checkpoint{Spec: HashSpec(w), Store: store, StoreURL: rule, Inbox: inbox.Inbox{Numbered: queue.Numbered, Acked: queue.Acked}}.encode()
}

// StoreOf returns the ID of the store that a checkpoint points to, or "" if it has the feed itself or cannot be read.
func StoreOf(text string) string {
	stored, _ := decodeCheckpoint(text)
	return stored.Store
}

// StoreRuleOf returns the rule that StoreCheckpoint was given, and SameURL for any other checkpoint.
func StoreRuleOf(text string) URLRule {
	stored, _ := decodeCheckpoint(text)
	return stored.StoreURL
}

func (c checkpoint) encode() string {
	encoded, _ := json.Marshal(c) // plain data always encodes
	return "pk" + strconv.Itoa(checkpointVersion) + "." + base64.RawURLEncoding.EncodeToString(packed.Compress(encoded))
}

// Restore returns the feed that a checkpoint saved, adapted to a spec. For "" it returns a new feed.
// For a checkpoint that points to a store, it only checks that the spec can go on from there.
func Restore(text string, w *spec.Watch, epoch string, rule URLRule) (*Feed, error) {
	f := &Feed{Epoch: epoch}
	if text == "" {
		return f, nil
	}
	stored, err := decodeCheckpoint(text)
	if err != nil {
		return nil, err
	}
	if stored.Store != "" && !w.Store {
		return nil, errLeavesStore
	}
	if f.ledger, err = ledger.Unpack(stored.Ledger); err != nil && stored.Store == "" {
		return nil, errDamaged
	}
	f.Cursor, f.Inbox, f.Expansion = stored.Cursor, stored.Inbox, stored.Expansion
	return f, f.Adapt(stored.Spec, w, rule)
}

// InboxOf returns the events that are saved in a checkpoint.
func InboxOf(text string) (inbox.Inbox, error) {
	stored, err := decodeCheckpoint(text)
	return stored.Inbox, err
}

var errDamaged = errors.New("checkpoint: it is damaged or cut short; copy it whole from the receipt, or leave it out and start with --fresh")

func decodeCheckpoint(text string) (stored checkpoint, err error) {
	head, body, _ := strings.Cut(strings.Join(strings.Fields(text), ""), ".")
	version, err := strconv.Atoi(strings.TrimPrefix(head, "pk"))
	if err != nil {
		return stored, errDamaged
	}
	if version > checkpointVersion {
		return stored, fmt.Errorf("checkpoint: it has version %d, and this Pollkeeper reads up to %d; upgrade it", version, checkpointVersion)
	}
	data, err := base64.RawURLEncoding.DecodeString(body)
	if err == nil {
		data, err = packed.Decompress(data)
	}
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.Store == "" && cmp.Or(stored.Inbox.Check(), stored.Expansion.Listed.Check()) != nil {
		return stored, errDamaged
	}
	return stored, nil
}
