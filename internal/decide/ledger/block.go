package ledger

import (
	"encoding/binary"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

// PackBlock returns entries in the form that a store keeps, in which they have no rank. Their marks hold only
// for the walk with that number, so that ending a walk rewrites nothing.
func PackBlock(entries []Entry, walk int64) []byte {
	data := binary.AppendUvarint(binary.AppendVarint(make([]byte, 0, 40*len(entries)), walk), uint64(len(entries)))
	for _, e := range entries {
		data = packed.AppendFixed(data, e.Key, 8)
	}
	var updated int64
	for _, e := range entries {
		data = packed.AppendFixed(data, e.Version, VersionBytes)
		data = append(data, e.Misses<<4|byte(bit(e.Dropped)<<3|bit(e.V1)<<2|bit(e.Selected)<<1|bit(e.Marked)))
		for _, n := range [...]int64{int64(e.Page), e.Updated - updated, e.GoneAt, e.PushedAt} {
			data = binary.AppendVarint(data, n)
		}
		data, updated = packed.AppendBytes(data, []byte(e.Name)), e.Updated
	}
	return data
}

// BlockHas reports whether a packed block has a key that is wanted, which is quicker than unpacking it.
func BlockHas(data []byte, wanted func(key uint64) bool) bool {
	r := packed.NewReader(data)
	r.Int()
	for range r.Count() {
		if wanted(r.Fixed(8)) {
			return true
		}
	}
	return r.Err() != nil // so that the damage is reported
}

// UnpackBlock reads what PackBlock wrote, as of the walk with that number.
func UnpackBlock(data []byte, walk int64) ([]Entry, error) {
	r := packed.NewReader(data)
	sameWalk := r.Int() == walk
	entries := make([]Entry, r.Count())
	for i := range entries {
		entries[i].Key = r.Fixed(8)
	}
	var updated int64
	for i := range entries {
		e := &entries[i]
		e.Version = r.Fixed(VersionBytes)
		flags := uint8(r.Fixed(1))
		e.Misses, e.Dropped, e.V1, e.Selected, e.Marked = flags>>4, flags&8 != 0, flags&4 != 0, flags&2 != 0, flags&1 != 0 && sameWalk
		e.Page, e.Updated, e.GoneAt, e.PushedAt = int(r.Int()), updated+r.Int(), r.Int(), r.Int()
		e.Name, updated = string(r.Bytes()), e.Updated
	}
	if err := r.Err(); err != nil {
		return nil, fmt.Errorf("a block of keys is damaged: %w", err)
	}
	return entries, nil
}
