package ledger

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

// maxTimeBytes is the room for the keys' times in a checkpoint, which with everything else at its limit must fit 2 MiB.
const maxTimeBytes = 64 << 10

// Pack returns the ledger in about 14 bytes a key, and the times. This is a stored format: a count, and then one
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
	return packed.Compress(l.appendTimes(data))
}

// appendTimes adds the two columns that version 1 lacks. If not all the times fit, the latest are kept.
func (l *Ledger) appendTimes(data []byte) []byte {
	latest := make([]int64, l.Len())
	for i, e := range l.entries {
		latest[i] = e.updated
	}
	slices.Sort(latest)

	for after := int64(math.MinInt64); ; after, latest = latest[len(latest)/4], latest[len(latest)/4+1:] {
		var flags, times []byte
		var previous int64
		for _, e := range l.entries {
			timed := e.updated != 0 && e.updated > after
			if flags = append(flags, byte(bit(e.v1)<<1|bit(timed))); timed {
				times, previous = binary.AppendVarint(times, e.updated-previous), e.updated
			}
		}
		if len(times) <= maxTimeBytes {
			return slices.Concat(data, flags, times)
		}
	}
}

func (l *Ledger) readTimes(r *packed.Reader) {
	hasColumns := r.More()
	timed := make([]bool, l.Len())
	for i := range l.entries {
		if l.entries[i].v1 = true; hasColumns {
			flags := r.Fixed(1)
			l.entries[i].v1, timed[i] = flags&2 != 0, flags&1 != 0
		}
	}
	var updated int64
	for i := range l.entries {
		if timed[i] {
			updated += r.Int()
			l.entries[i].updated = updated
		}
	}
}

// Unpack reads what Pack wrote, in this release or an earlier one.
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
	l.readTimes(r)
	if err := r.Err(); err != nil {
		return Ledger{}, fmt.Errorf("ledger: %w", err)
	}
	l.last = l.Len()
	l.reindex()
	return l, nil
}
