package feed

import (
	"encoding/binary"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/inbox"
	"github.com/pollkeeper/pollkeeper/internal/ledger"
	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/internal/packed"
	"github.com/pollkeeper/pollkeeper/internal/paging"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
)

// Outline is what is remembered of a page, so that a 304 can repeat it and the next read can leave out what is the same.
type Outline struct {
	paging.Way
	Validators weburl.Validators `json:"validators,omitzero"`
	Digest     Digest            `json:"digest,omitempty"`
	Count      int               `json:"count,omitempty"` // before select and dedup
	Oldest     int64             `json:"oldest,omitempty"`
	Newest     int64             `json:"newest,omitempty"` // Unix milliseconds
	ReadAt     time.Time         `json:"read_at,omitzero"` // in full
}

// Page is what a watch's rules make of one response.
type Page struct {
	Outline
	Items
	// Changed has a bit for each bucket of the request's digest that differs. Items holds only those buckets.
	Changed     uint64        `json:"changed,omitempty"`
	NotModified bool          `json:"not_modified,omitempty"` // then only Next may be set
	Restart     Restart       `json:"restart,omitempty"`
	Ending      *meter.Ending `json:"ending,omitempty"` // it leads somewhere that must not be followed
}

// Restart is a server's refusal of a position.
type Restart string

// The ways to start again.
const (
	RestartWalk Restart = "walk" // from where this walk began
	RestartFeed Restart = "feed" // from the URL, forgetting the resume position
)

// Items is a list of items, packed for history.
type Items struct {
	Index    []byte   `json:"index,omitempty"`
	Records  []byte   `json:"records,omitempty"` // of the entries that were not dropped
	Warnings []string `json:"warnings,omitempty"`
}

// entry is what the workflow needs to know of an item.
type entry struct {
	ledger.Sighting
	updated, created int64 // Unix milliseconds; 0 if not known
	record           inbox.Record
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
		head := (e.updated - previous.updated) << 1
		if e.Dropped {
			head |= 1
		} else {
			records = append(records, e.record)
		}
		index, previous = binary.AppendVarint(binary.AppendVarint(index, head), e.created-previous.created), e
	}
	return Items{Index: packed.Compress(index), Records: inbox.PackRecords(records)}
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
	}
	var previous entry
	for i := range entries {
		e, head := &entries[i], r.Int()
		e.updated, e.created, e.Dropped = previous.updated+head>>1, previous.created+r.Int(), head&1 != 0
		if !e.Dropped && len(records) > 0 {
			e.record, records = records[0], records[1:]
		}
		previous = *e
	}
	return entries, r.Err()
}
