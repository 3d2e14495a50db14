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
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// Summary describes a page without its items. It is what the page cache keeps.
type Summary struct {
	paging.Links
	Validators weburl.Validators `json:"validators,omitzero"`
	Digest     Digest            `json:"digest,omitempty"`
	Count      int               `json:"count,omitempty"`  // of all its items, duplicates and those that select drops included
	Oldest     int64             `json:"oldest,omitempty"` // the range of their times, in Unix milliseconds
	Newest     int64             `json:"newest,omitempty"`
	NoList     bool              `json:"no_list,omitempty"` // it was a 204, or its list was null
}

// content returns a hash of the page's items, or 0 if it has none.
func (s Summary) content() uint64 {
	if s.Count == 0 {
		return 0
	}
	return xxhash.Sum64(s.Digest)
}

// Page is what a watch's rules make of one response.
type Page struct {
	Summary
	Items
	// Changed has a bit for each bucket of the request's digest that differs. Items has only the items in those buckets.
	Changed     uint64          `json:"changed,omitempty"`
	NotModified bool            `json:"not_modified,omitempty"` // it was a 304, so only Links and Date may be set
	Date        time.Time       `json:"date,omitzero"`          // the server's clock
	Restart     Restart         `json:"restart,omitempty"`
	Ending      *outcome.Ending `json:"ending,omitempty"` // is set if the page leads to a URL that must not be followed
}

// Restart says where to start again after the server has refused a position.
type Restart string

// The places to start again from.
const (
	RestartWalk Restart = "walk" // where this walk began
	RestartFeed Restart = "feed" // the spec's URL, forgetting the resume position
)

// release is the Items.Release that this code writes.
const release = 2

// Items is a list of items, packed for history.
type Items struct {
	Index     []byte   `json:"index,omitempty"`   // has the key, version and times of each item
	Records   []byte   `json:"records,omitempty"` // has the items that select kept
	Warnings  []string `json:"warnings,omitempty"`
	Release   int      `json:"release,omitempty"`    // is 0 if release 1 read the items, or if there are none
	OtherKeys []byte   `json:"other_keys,omitempty"` // has the alias, former identity and counter of the items that have any

	// unpacked takes the place of the packed fields for a watch with a store, whose items never cross history.
	unpacked []item
}

// identity is the hashes of an item's key and version. The version has ledger.VersionBytes bytes.
type identity struct{ key, version uint64 }

// item is what admission needs to know of one item of a page or a push.
type item struct {
	identity
	alias            uint64    // a second key by which the item may be known, or 0
	former           *identity // the identity that release 1 computes, if it differs
	updated, created int64     // in Unix milliseconds, or 0 if not known
	counter          int64     // orders the versions of a key if updated gives a small number, such as a revision, and no time
	dropped          bool      // the spec's select gave nothing for it
	v1               bool      // release 1 read it
	record           inbox.Record
	selected         any // what select made of it, until that is encoded as the record's item
}

// encode completes the item's record, unless it came packed.
func (it *item) encode() {
	if it.record.Item == nil {
		it.record.Item = jq.Encode(it.selected)
	}
}

func (id identity) appendTo(data []byte) []byte {
	return packed.AppendFixed(packed.AppendFixed(data, id.key, 8), id.version, ledger.VersionBytes)
}

func readIdentity(r *packed.Reader) identity {
	return identity{key: r.Fixed(8), version: r.Fixed(ledger.VersionBytes)}
}

func packItems(items []item) Items {
	if len(items) == 0 {
		return Items{}
	}
	index := binary.AppendUvarint(nil, uint64(len(items)))
	var otherKeys []byte
	for i, it := range items {
		index = it.appendTo(index)
		if it.alias != 0 || it.former != nil || it.counter != 0 {
			otherKeys = packed.AppendFixed(binary.AppendVarint(otherKeys, int64(i)), it.alias, 8)
			otherKeys = binary.AppendVarint(cmp.Or(it.former, &items[i].identity).appendTo(otherKeys), it.counter)
		}
	}
	records := make([]inbox.Record, 0, len(items))
	var previous item
	for _, it := range items {
		head := (it.updated - previous.updated) << 1
		if it.dropped {
			head |= 1
		} else {
			records = append(records, it.record)
		}
		index, previous = binary.AppendVarint(binary.AppendVarint(index, head), it.created-previous.created), it
	}
	return Items{Index: packed.Compress(index), Records: inbox.PackRecords(records), Release: release, OtherKeys: packed.Compress(otherKeys)}
}

func (p Items) unpack() ([]item, error) {
	if len(p.Index) == 0 {
		return p.unpacked, nil
	}
	records, err := inbox.UnpackRecords(p.Records)
	if err != nil {
		return nil, err
	}
	r := packed.Open(p.Index)
	items := make([]item, r.Count())
	for i := range items {
		items[i].identity, items[i].v1 = readIdentity(r), p.Release == 0
	}
	var previous item
	for i := range items {
		it, head := &items[i], r.Int()
		it.updated, it.created, it.dropped = previous.updated+head>>1, previous.created+r.Int(), head&1 != 0
		if !it.dropped && len(records) > 0 {
			it.record, records = records[0], records[1:]
		}
		previous = *it
	}
	others := packed.Open(p.OtherKeys)
	for others.More() {
		i := others.Int()
		if i < 0 || i >= int64(len(items)) {
			return nil, errors.New("a packed page is damaged: an alias belongs to no item")
		}
		items[i].alias, items[i].former, items[i].counter = others.Fixed(8), new(readIdentity(others)), others.Int()
	}
	return items, cmp.Or(r.Err(), others.Err())
}
