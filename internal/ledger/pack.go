package ledger

import (
	"encoding/binary"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/packed"
)

// Pack returns the ledger in about 14 bytes a key. This is a stored format: a count, and then one
// column for each field, because like values side by side compress.
func (l *Ledger) Pack() []byte {
	l.sort()
	data := binary.AppendUvarint(nil, uint64(l.Len()))
	for _, e := range l.entries {
		data = packed.AppendFixed(data, e.key, 8)
	}
	for _, e := range l.entries {
		data = packed.AppendFixed(data, e.version, VersionBytes)
	}
	for _, e := range l.entries {
		data = binary.AppendVarint(data, int64(e.page<<2|bit(e.shown)<<1|bit(e.marked)))
	}
	var previous int64
	for _, e := range l.entries {
		data, previous = binary.AppendVarint(data, e.goneAt-previous), e.goneAt
	}
	return packed.Compress(data)
}

// Unpack reads what Pack wrote.
func Unpack(frame []byte) (Ledger, error) {
	r := packed.Open(frame)
	l := Ledger{entries: make([]entry, r.Count())}
	for i := range l.entries {
		l.entries[i] = entry{key: r.Fixed(8), rank: i}
	}
	for i := range l.entries {
		l.entries[i].version = r.Fixed(VersionBytes)
	}
	for i := range l.entries {
		e, bits := &l.entries[i], int(r.Int())
		e.page, e.shown, e.marked = max(bits>>2, Pushed), bits&2 != 0, bits&1 != 0
	}
	var goneAt int64
	for i := range l.entries {
		goneAt += r.Int()
		l.entries[i].goneAt = goneAt
	}
	if err := r.Err(); err != nil {
		return Ledger{}, fmt.Errorf("ledger: %w", err)
	}
	l.last = l.Len()
	l.reindex()
	return l, nil
}
