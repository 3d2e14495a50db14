package feed

import (
	"cmp"
	"encoding/binary"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// Outline is what is remembered of a page, so that a 304 can repeat it and the next read can leave out what is the same.
type Outline struct {
	paging.Links
	Validators weburl.Validators `json:"validators,omitzero"`
	Digest     Digest            `json:"digest,omitempty"`
	Count      int               `json:"count,omitempty"` // before select and dedup
	Oldest     int64             `json:"oldest,omitempty"`
	Newest     int64             `json:"newest,omitempty"` // Unix milliseconds
	ReadAt     time.Time         `json:"read_at,omitzero"` // in full
}

// content returns a hash of the page's items, or 0 if it has none.
func (o Outline) content() uint64 {
	if o.Count == 0 {
		return 0
	}
	return xxhash.Sum64(o.Digest)
}

// Page is what a watch's rules make of one response.
type Page struct {
	Outline
	Items
	// Changed has a bit for each bucket of the request's digest that differs. Items holds only those buckets.
	Changed     uint64          `json:"changed,omitempty"`
	NotModified bool            `json:"not_modified,omitempty"` // then only Links and Date may be set
	Date        time.Time       `json:"date,omitzero"`          // the server's clock
	Restart     Restart         `json:"restart,omitempty"`
	Ending      *outcome.Ending `json:"ending,omitempty"` // it leads somewhere that must not be followed
}

// Restart is a server's refusal of a position.
type Restart string

// The ways to start again.
const (
	RestartWalk Restart = "walk" // from where this walk began
	RestartFeed Restart = "feed" // from the URL, forgetting the resume position
)

// release marks what today's workers have read.
const release = 2

// Items is a list of items, packed for history.
type Items struct {
	Index    []byte   `json:"index,omitempty"`
	Records  []byte   `json:"records,omitempty"` // of the entries that were not dropped
	Warnings []string `json:"warnings,omitempty"`
	// Release is 0 if release 1 read the items, or if there are none.
	Release   int    `json:"release,omitempty"`
	OtherKeys []byte `json:"other_keys,omitempty"` // of the entries that have an alias, a former key or a counter
}

// entry is what the workflow needs to know of an item.
type entry struct {
	ledger.Sighting
	created int64 // Unix milliseconds; 0 if not known
	counter int64 // what updated gives if it is a small number, such as a revision: no time, but it orders the versions of a key
	record  inbox.Record
	former  *ledger.Sighting // the key and version that release 1 computes, if they differ
}

func packEntries(entries []entry) (items Items) {
	if len(entries) == 0 {
		return items
	}
	index := binary.AppendUvarint(nil, uint64(len(entries)))
	records := make([]inbox.Record, 0, len(entries))
	for _, e := range entries {
		index = packed.AppendFixed(packed.AppendFixed(index, e.Key, 8), e.Version, ledger.VersionBytes)
	}
	var previous entry
	for _, e := range entries {
		head := (e.Updated - previous.Updated) << 1
		if e.Dropped {
			head |= 1
		} else {
			records = append(records, e.record)
		}
		index, previous = binary.AppendVarint(binary.AppendVarint(index, head), e.created-previous.created), e
	}
	return Items{Index: packed.Compress(index), Records: inbox.PackRecords(records), Release: release, OtherKeys: packOtherKeys(entries)}
}

func packOtherKeys(entries []entry) []byte {
	var data []byte
	for i, e := range entries {
		if e.Alias != 0 || e.former != nil || e.counter != 0 {
			former := cmp.Or(e.former, &e.Sighting)
			data = packed.AppendFixed(binary.AppendVarint(data, int64(i)), e.Alias, 8)
			data = packed.AppendFixed(packed.AppendFixed(data, former.Key, 8), former.Version, ledger.VersionBytes)
			data = binary.AppendVarint(data, e.counter)
		}
	}
	return packed.Compress(data)
}

func unpackOtherKeys(frame []byte, entries []entry) error {
	r := packed.Open(frame)
	for r.More() {
		i := r.Int()
		if i < 0 || i >= int64(len(entries)) {
			return errors.New("an alias belongs to no item")
		}
		entries[i].Alias = r.Fixed(8)
		entries[i].former = &ledger.Sighting{Key: r.Fixed(8), Version: r.Fixed(ledger.VersionBytes)}
		entries[i].counter = r.Int()
	}
	return r.Err()
}

func (items Items) entries() ([]entry, error) {
	if len(items.Index) == 0 {
		return nil, nil
	}
	records, err := inbox.UnpackRecords(items.Records)
	if err != nil {
		return nil, err
	}
	r := packed.Open(items.Index)
	entries := make([]entry, r.Count())
	for i := range entries {
		entries[i].Key, entries[i].Version = r.Fixed(8), r.Fixed(ledger.VersionBytes)
		entries[i].V1 = items.Release == 0
	}
	var previous entry
	for i := range entries {
		e, head := &entries[i], r.Int()
		e.Updated, e.created, e.Dropped = previous.Updated+head>>1, previous.created+r.Int(), head&1 != 0
		if !e.Dropped && len(records) > 0 {
			e.record, records = records[0], records[1:]
		}
		previous = *e
	}
	return entries, cmp.Or(r.Err(), unpackOtherKeys(items.OtherKeys, entries))
}
