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

// Pack returns the ledger in about 14 bytes a key, plus the keys' times. This is a stored format: a count, and then one
// column for each field, because like values side by side compress.
func (l *Memory) Pack() []byte {
	l.sort()
	l.reindex()
	data := binary.AppendUvarint(nil, uint64(l.Len()))
	for _, e := range l.entries {
		data = packed.AppendFixed(data, e.Key, 8)
	}
	for _, e := range l.entries {
		data = packed.AppendFixed(data, e.Version, VersionBytes)
	}
	for _, e := range l.entries {
		data = binary.AppendVarint(data, int64(e.Page<<2|bit(e.Selected)<<1|bit(e.Marked)))
	}
	var previous int64
	for _, e := range l.entries {
		data, previous = binary.AppendVarint(data, e.GoneAt-previous), e.GoneAt
	}
	return packed.Compress(l.appendTimes(data))
}

// appendTimes adds the two columns that release 1 did not write. If not all the times fit, the latest are kept.
func (l *Memory) appendTimes(data []byte) []byte {
	latest := make([]int64, l.Len())
	for i, e := range l.entries {
		latest[i] = e.Updated
	}
	slices.Sort(latest)

	for after := int64(math.MinInt64); ; after, latest = latest[len(latest)/4], latest[len(latest)/4+1:] {
		var flags, times []byte
		var previous int64
		for _, e := range l.entries {
			timed := e.Updated != 0 && e.Updated > after
			if flags = append(flags, byte(bit(e.Dropped)<<2|bit(e.V1)<<1|bit(timed))); timed {
				times, previous = binary.AppendVarint(times, e.Updated-previous), e.Updated
			}
		}
		if len(times) <= maxTimeBytes {
			return slices.Concat(data, flags, times)
		}
	}
}

func (l *Memory) readTimes(r *packed.Reader) {
	hasColumns := r.More()
	timed := make([]bool, l.Len())
	for i := range l.entries {
		if l.entries[i].V1 = true; hasColumns {
			flags := r.Fixed(1)
			l.entries[i].Dropped, l.entries[i].V1, timed[i] = flags&4 != 0, flags&2 != 0, flags&1 != 0
		}
	}
	var updated int64
	for i := range l.entries {
		if timed[i] {
			updated += r.Int()
			l.entries[i].Updated = updated
		}
	}
}

// Unpack reads what Pack wrote, in this release or an earlier one.
func Unpack(frame []byte) (Memory, error) {
	r := packed.Open(frame)
	l := Memory{entries: make([]Entry, r.Count())}
	for i := range l.entries {
		l.entries[i] = Entry{Key: r.Fixed(8), Rank: i}
	}
	for i := range l.entries {
		l.entries[i].Version = r.Fixed(VersionBytes)
	}
	for i := range l.entries {
		e, bits := &l.entries[i], int(r.Int())
		e.Page, e.Selected, e.Marked = max(bits>>2, Pushed), bits&2 != 0, bits&1 != 0
	}
	var goneAt int64
	for i := range l.entries {
		goneAt += r.Int()
		l.entries[i].GoneAt = goneAt
	}
	l.readTimes(r)
	if err := r.Err(); err != nil {
		return Memory{}, fmt.Errorf("ledger: %w", err)
	}
	l.maxRank = l.Len()
	l.reindex()
	return l, nil
}
