package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var start = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func keys(l *Ledger) (held []uint64) {
	for key := range uint64(10) {
		if l.Holds(Sighting{Key: key}) {
			held = append(held, key)
		}
	}
	return held
}

// walk marks keys as one whole walk that ends at a time.
func walk(l *Ledger, at time.Time, newestFirst bool, listed ...uint64) {
	for _, key := range listed {
		l.Mark(Sighting{Key: key}, 0, newestFirst)
	}
	l.Sweep(at, func(int, uint64) bool { return false })
	l.EndWalk()
}

func TestVerdictsSurvivePacking(t *testing.T) {
	var l Ledger
	for i, row := range []struct {
		Sighting
		pushed bool
		want   Verdict
	}{
		{Sighting{1, 1, false}, false, New},
		{Sighting{1, 1, false}, false, Duplicate},
		{Sighting{1, 2, false}, false, Changed},
		{Sighting{1, 1, false}, false, Changed},
		{Sighting{2, 1, true}, false, Dropped},
		{Sighting{2, 1, true}, false, Duplicate},
		{Sighting{2, 1, false}, false, New},
		{Sighting{2, 2, true}, false, Dropped},
		{Sighting{2, 3, false}, false, Changed},
		{Sighting{1 << 63, 1<<40 - 1, false}, true, New},
		{Sighting{1 << 63, 1<<40 - 1, false}, true, Duplicate},
		{Sighting{1 << 63, 1<<40 - 1, false}, false, Confirmed},
		{Sighting{1 << 63, 1<<40 - 1, false}, false, Duplicate},
	} {
		if row.pushed {
			assert.Equal(t, row.want, l.Push(row.Sighting, start), "row %d", i)
		} else {
			assert.Equal(t, row.want, l.Mark(row.Sighting, i, false), "row %d", i)
		}
		var err error
		l, err = Unpack(l.Pack())
		require.NoError(t, err)
	}
	_, err := Unpack(l.Pack()[:20])
	assert.Error(t, err)
}

func TestWindowStartsWhenAKeyIsNoLongerListed(t *testing.T) {
	var l Ledger
	walk(&l, start, false, 1, 2, 3)
	walk(&l, start.Add(time.Hour), false, 1)
	walk(&l, start.Add(2*time.Hour), false, 1, 3)
	l.Sweep(start.Add(3*time.Hour), func(int, uint64) bool { return true })
	l.Expire(start.Add(time.Hour - time.Second))
	assert.Equal(t, []uint64{1, 2, 3}, keys(&l))
	l.Expire(start.Add(100 * time.Hour))
	assert.Equal(t, []uint64{1, 3}, keys(&l))
}

func TestTrimDropsGoneKeysAndThenTheOldest(t *testing.T) {
	for name, row := range map[string]struct {
		newestFirst bool
		maxKeys     int
		windowStart time.Time
		kept        []uint64
		loss        Loss
	}{
		"at the cap":      {false, 4, start, []uint64{1, 2, 3, 4}, Loss{}},
		"past its window": {false, 3, start, []uint64{1, 2, 3}, Loss{}},
		"in its window":   {false, 3, start.Add(-time.Hour), []uint64{1, 2, 3}, Loss{InWindow: true}},
		"listed":          {false, 2, start, []uint64{2, 3}, Loss{InWindow: true, Listed: true}},
		"newest first":    {true, 2, start, []uint64{1, 2}, Loss{InWindow: true, Listed: true}},
	} {
		var l Ledger
		walk(&l, start, row.newestFirst, 1, 2, 3, 4)
		walk(&l, start, row.newestFirst, 1, 2, 3)
		assert.Equal(t, row.loss, l.Trim(row.maxKeys, row.windowStart), name)
		assert.Equal(t, row.kept, keys(&l), name)
	}
}
