package feed

import (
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
	Spec   specHashes  `json:"rules"`
	Cursor Cursor      `json:"cursor"`
	Ledger []byte      `json:"ledger"`
	Inbox  inbox.Inbox `json:"inbox"`
}

// specHashes tell which parts of a spec have changed since a Feed was saved, and so what the Feed must forget.
type specHashes struct {
	Identity [len(identityFields)]uint64 `json:"identity"` // what an item is, which may not change
	Walk     uint64                      `json:"walk"`     // how pages are found and read
	Resume   uint64                      `json:"resume"`   // what the resume position is
	Time     uint64                      `json:"time"`     // what the watermark is
}

var identityFields = [...]string{"url", "items", "key", "version"}

func hashSpec(w *spec.Watch) specHashes {
	hash := func(parts ...any) uint64 {
		encoded, _ := json.Marshal(parts) // a valid spec always encodes
		return xxhash.Sum64(encoded)
	}
	return specHashes{
		Identity: [...]uint64{hash(w.URL), hash(w.Items), hash(w.Key), hash(w.Version)},
		Walk:     hash(w.Headers, w.Credential, w.Format, w.Statuses, w.Classify, w.Updated, w.Select, w.Since, w.Page, w.Order, w.Start),
		Resume:   hash(w.Page.Resume != "", w.Page.Param),
		Time:     hash(w.Updated),
	}
}

func (r specHashes) allow(next specHashes) error {
	for i, name := range identityFields {
		if r.Identity[i] != next.Identity[i] {
			return fmt.Errorf("%s: changing it makes the watch's checkpoint meaningless; to begin again, cancel the watch if it runs and start it with --fresh", name)
		}
	}
	return nil
}

// CheckChange reports why a running watch cannot go from one spec to another.
func CheckChange(from, to *spec.Watch) error { return hashSpec(from).allow(hashSpec(to)) }

// Adapt forgets what is no longer true after a change of spec that CheckChange allows.
func (f *Feed) Adapt(from, to *spec.Watch) { f.adapt(hashSpec(from), hashSpec(to)) }

func (f *Feed) adapt(from, to specHashes) {
	c := &f.Cursor
	if from.Walk != to.Walk {
		c.abandonWalk()
		f.Inbox.Flush(f.Epoch)
	}
	if from.Resume != to.Resume {
		c.Resume, c.TentativeResume = "", ""
	}
	if from.Time != to.Time {
		c.Watermark, c.Pending, c.Tentative = time.Time{}, time.Time{}, time.Time{}
	}
}

// Checkpoint returns the feed as text. Trim it first, or the text may exceed Temporal's limit on a payload.
func (f *Feed) Checkpoint(w *spec.Watch) string {
	encoded, _ := json.Marshal(checkpoint{Spec: hashSpec(w), Cursor: f.Cursor, Ledger: f.ledger.Pack(), Inbox: f.Inbox}) // plain data always encodes
	return "pk" + strconv.Itoa(checkpointVersion) + "." + base64.RawURLEncoding.EncodeToString(packed.Compress(encoded))
}

// Restore returns the feed that a checkpoint saved, adapted to a spec. For "" it returns a new feed.
func Restore(text string, w *spec.Watch, epoch string) (*Feed, error) {
	f := &Feed{Epoch: epoch}
	if text == "" {
		return f, nil
	}
	stored, err := decodeCheckpoint(text)
	if err != nil {
		return nil, err
	}
	if err := stored.Spec.allow(hashSpec(w)); err != nil {
		return nil, err
	}
	if f.ledger, err = ledger.Unpack(stored.Ledger); err != nil {
		return nil, errDamaged
	}
	f.Cursor, f.Inbox = stored.Cursor, stored.Inbox
	f.adapt(stored.Spec, hashSpec(w))
	return f, nil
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
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.Inbox.Check() != nil {
		return stored, errDamaged
	}
	return stored, nil
}
