package ledger

import (
	"math/rand/v2"
	"slices"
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
		{Sighting{Key: 1, Version: 1}, false, New},
		{Sighting{Key: 1, Version: 1}, false, Duplicate},
		{Sighting{Key: 1, Version: 2}, false, Changed},
		{Sighting{Key: 1, Version: 1}, false, Changed},
		{Sighting{Key: 2, Version: 1, Dropped: true}, false, Dropped},
		{Sighting{Key: 2, Version: 1, Dropped: true}, false, Duplicate},
		{Sighting{Key: 2, Version: 1}, false, New},
		{Sighting{Key: 2, Version: 2, Dropped: true}, false, Dropped},
		{Sighting{Key: 2, Version: 3}, false, Changed},
		{Sighting{Key: 1 << 63, Version: 1<<40 - 1}, true, New},
		{Sighting{Key: 1 << 63, Version: 1<<40 - 1}, true, Duplicate},
		{Sighting{Key: 1 << 63, Version: 1<<40 - 1}, false, Confirmed},
		{Sighting{Key: 1 << 63, Version: 1<<40 - 1}, false, Duplicate},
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

func TestTimesSurvivePackingAndTheLatestAreKeptIfNotAllFit(t *testing.T) {
	const year = 365 * 24 * 3600 * 1000
	random := rand.New(rand.NewPCG(1, 2))
	for name, row := range map[string]struct {
		timeOf  func(i int64) int64
		atLeast int
	}{
		"a second apart":       {func(i int64) int64 { return start.UnixMilli() + 1000*i }, 30000},
		"scattered over years": {func(int64) int64 { return start.UnixMilli() - random.Int64N(10*year) }, 8000},
	} {
		var l Ledger
		for i := range int64(30000) {
			l.Mark(Sighting{Key: random.Uint64(), Version: random.Uint64N(1 << 40), Updated: row.timeOf(i)}, 0, false)
		}
		frame := l.Pack()
		assert.Less(t, len(frame), 30000*13+maxTimeBytes+8<<10, name)
		restored, err := Unpack(frame)
		require.NoError(t, err)

		var kept, lost []int64
		for _, e := range l.entries {
			if updated, _ := restored.Updated(e.key); updated == 0 {
				lost = append(lost, e.updated)
			} else {
				require.Equal(t, e.updated, updated, name)
				kept = append(kept, updated)
			}
		}
		assert.GreaterOrEqual(t, len(kept), row.atLeast, name)
		assert.Less(t, slices.Max(append(lost, 0)), slices.Min(kept), name)
	}
}

func TestOnlyTheFirstItemInheritsAnEntryOfRelease1(t *testing.T) {
	var l Ledger
	old, recent := Sighting{Key: 1, Version: 7, V1: true}, Sighting{Key: 2, Version: 7}
	l.Mark(old, 0, false)
	l.Mark(recent, 0, false)
	l, err := Unpack(l.Pack())
	require.NoError(t, err)
	for i, row := range []struct {
		now, former Sighting
		want        Verdict
	}{
		{Sighting{Key: 3}, Sighting{Key: 1, Version: 8}, New},
		{Sighting{Key: 4, Version: 9}, old, Duplicate},
		{Sighting{Key: 5, Version: 9}, old, New},
		{Sighting{Key: 6}, recent, New},
	} {
		l.Inherit(row.now, row.former)
		assert.Equal(t, row.want, l.Mark(row.now, 0, false), "row %d", i)
	}
}

func TestAnItemIsKnownByEitherOfItsKeys(t *testing.T) {
	var l Ledger
	assert.Equal(t, New, l.Mark(Sighting{Key: 1, Alias: 11, Version: 1}, 0, false))
	assert.Equal(t, Duplicate, l.Mark(Sighting{Key: 11, Version: 1}, 0, false))
	assert.Equal(t, New, l.Mark(Sighting{Key: 12, Version: 2}, 0, false))
	assert.Equal(t, Duplicate, l.Mark(Sighting{Key: 1, Alias: 12, Version: 2}, 0, false))
	assert.Equal(t, Changed, l.Mark(Sighting{Key: 1, Alias: 13, Version: 3}, 0, false))
}
