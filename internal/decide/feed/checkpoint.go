package feed

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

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
}

// SpecHashes tell which parts of a spec have changed since a Feed was saved, and so what the Feed must forget.
type SpecHashes struct {
	Identity [len(identityFields)]uint64 `json:"identity"`        // what an item is, which may not change
	Walk     uint64                      `json:"walk"`            // how pages are found and read
	Resume   uint64                      `json:"resume"`          // what the resume position is
	Time     uint64                      `json:"time"`            // what the watermark is
	Body     uint64                      `json:"body,omitempty"`  // a part of the identity; 0 if there is none
	Check    uint64                      `json:"check,omitempty"` // the same, of check and args
}

var identityFields = [...]string{"url", "items", "key", "version"}

// HashSpec returns the hashes of a spec whose defaults are filled.
func HashSpec(w *spec.Watch) SpecHashes {
	hash := func(parts ...any) uint64 {
		encoded, _ := json.Marshal(parts) // a valid spec always encodes
		return xxhash.Sum64(encoded)
	}
	walk := []any{w.Headers, w.Credential, w.Format, w.Statuses, w.Classify, w.Updated, w.Select, w.Since, w.Page, w.Order, w.Start}
	if wantsDeletions(w) { // a field that release 1 lacked counts only where it is set, so that stored hashes hold
		walk = append(walk, spec.ChangeDeleted)
	}
	var body, check uint64
	if w.Check != "" {
		check = hash(w.Check, w.Args)
	}
	if w.Body != "" {
		body = hash(w.Body)
	}
	if w.Method == spec.MethodPost || w.Expand.URL != "" {
		walk = append(walk, w.Method, w.Expand.URL != "")
	}
	if w.Separator != "" || w.Compression != "" {
		walk = append(walk, w.Separator, w.Compression)
	}
	return SpecHashes{
		Body:     body,
		Check:    check,
		Identity: [...]uint64{hash(w.URL), hash(w.Items), hash(w.Key), hash(w.Version)},
		Walk:     hash(walk...),
		Resume:   hash(w.Page.Resume != "", w.Page.Param),
		Time:     hash(w.Updated),
	}
}

func (r SpecHashes) allow(next SpecHashes) error {
	const changed = "%s: changing it makes the watch's checkpoint meaningless; to begin again, cancel the watch if it runs and start it with --fresh"
	for i, name := range identityFields {
		if r.Identity[i] != next.Identity[i] {
			return fmt.Errorf(changed, name)
		}
	}
	if r.Check != next.Check {
		return fmt.Errorf(changed, "check or args")
	}
	if r.Body != next.Body {
		return fmt.Errorf(changed, "body")
	}
	return nil
}

// CheckChange reports why a running watch cannot go from one spec to another.
func CheckChange(from, to *spec.Watch) error {
	if from.Store && !to.Store {
		return errors.New("store: a running watch cannot leave its store; cancel it and start it without store, which needs --fresh once it has moved in")
	}
	return HashSpec(from).allow(HashSpec(to))
}

var errLeavesStore = errors.New("store: the watch's place is in a store, and cannot move out; keep store: true, or start it with --fresh")

// Adapt forgets what is no longer true after a change of spec. It fails, and changes nothing, if the feed cannot follow that change.
func (f *Feed) Adapt(from SpecHashes, w *spec.Watch) error {
	c, to := &f.Cursor, HashSpec(w)
	if err := from.allow(to); err != nil {
		return err
	}
	if from.Walk != to.Walk {
		c.abandonWalk()
		if !wantsDeletions(w) {
			c.Believed, c.Withheld = 0, Withheld{}
		}
		f.flush()
	}
	if from.Resume != to.Resume {
		c.Resume, c.TentativeResume = "", ""
	}
	if from.Time != to.Time {
		c.Watermark, c.Pending, c.Tentative = time.Time{}, time.Time{}, time.Time{}
	}
	return nil
}

// Checkpoint returns the feed as text. Trim it first, or the text may exceed Temporal's limit on a payload.
func (f *Feed) Checkpoint(w *spec.Watch) string {
	return checkpoint{Spec: HashSpec(w), Cursor: f.Cursor, Ledger: f.ledger.Pack(), Inbox: f.Inbox, Expansion: f.Expansion}.encode()
}

// StoreCheckpoint returns a checkpoint which says only that the feed is in the store with that ID, and how many events are pending there.
func StoreCheckpoint(w *spec.Watch, store string, queue Queue) string {
	return checkpoint{Spec: HashSpec(w), Store: store, Inbox: inbox.Inbox{Numbered: queue.Numbered, Acked: queue.Acked}}.encode()
}

// StoreOf returns the ID of the store that a checkpoint points to, or "" if it has the feed itself or cannot be read.
func StoreOf(text string) string {
	stored, _ := decodeCheckpoint(text)
	return stored.Store
}

func (c checkpoint) encode() string {
	encoded, _ := json.Marshal(c) // plain data always encodes
	return "pk" + strconv.Itoa(checkpointVersion) + "." + base64.RawURLEncoding.EncodeToString(packed.Compress(encoded))
}

// Restore returns the feed that a checkpoint saved, adapted to a spec. For "" it returns a new feed.
// For a checkpoint that points to a store, it only checks that the spec can go on from there.
func Restore(text string, w *spec.Watch, epoch string) (*Feed, error) {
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
	return f, f.Adapt(stored.Spec, w)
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
