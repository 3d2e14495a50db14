package ledger

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var start = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func keys(l *Memory) (stored []uint64) {
	set, _ := l.Load([]uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	return slices.Sorted(maps.Keys(set.Entries))
}

// mark saves an entry as read by the walk under way, and ranks it as the newest or the oldest.
func mark(l *Memory, e Entry, oldest bool) {
	set, _ := l.Load([]uint64{e.Key})
	set.MinRank, set.MaxRank = set.MinRank-1, set.MaxRank+1
	if e.Marked, e.Rank = true, set.MaxRank; oldest {
		e.Rank = set.MinRank
	}
	set.Entries[e.Key] = e
	_ = l.Save([]uint64{e.Key}, set)
}

// walk marks keys as one whole walk that ends at a time.
func walk(l *Memory, at time.Time, newestFirst bool, listed ...uint64) {
	for _, key := range listed {
		mark(l, Entry{Key: key}, newestFirst)
	}
	_, _ = Sweep(l, at, func(int, uint64) bool { return false })
	l.EndWalk()
}

func TestOnlyTheKeysThatWereLoadedAreSaved(t *testing.T) {
	var l Memory
	walk(&l, start, false, 1, 2, 3, 4)
	asked := []uint64{1, 2, 5, 5, 6}
	set, err := l.Load(asked)
	require.NoError(t, err)
	assert.Len(t, set.Entries, 2)

	delete(set.Entries, 1)
	set.Entries[2], set.Entries[5], set.Entries[7] = Entry{Key: 2, Version: 9}, Entry{Key: 5}, Entry{Key: 7}
	assert.Equal(t, []uint64{1, 2, 3, 4}, keys(&l), "the set is a copy")
	require.NoError(t, l.Save(asked, set))
	assert.Equal(t, []uint64{2, 3, 4, 5}, keys(&l))

	set, err = l.Load([]uint64{2, 4})
	require.NoError(t, err)
	assert.Equal(t, []uint64{9, 4}, []uint64{set.Entries[2].Version, set.Entries[4].Key})
}

func TestWindowStartsWhenAKeyIsNoLongerListed(t *testing.T) {
	forget := func(*Entry) bool { return false }
	var l Memory
	walk(&l, start, false, 1, 2, 3)
	walk(&l, start.Add(time.Hour), false, 1)
	walk(&l, start.Add(2*time.Hour), false, 1, 3)
	_, _ = Sweep(&l, start.Add(3*time.Hour), func(int, uint64) bool { return true })
	_ = l.EditGone(start.Add(time.Hour-time.Second).Unix(), forget)
	assert.Equal(t, []uint64{1, 2, 3}, keys(&l))
	_ = l.EditGone(start.Add(100*time.Hour).Unix(), forget)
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
		var l Memory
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
		var l Memory
		for i := range int64(30000) {
			mark(&l, Entry{Key: random.Uint64(), Version: random.Uint64N(1 << 40), Updated: row.timeOf(i)}, false)
		}
		frame := l.Pack()
		assert.Less(t, len(frame), 30000*13+maxTimeBytes+8<<10, name)
		restored, err := Unpack(frame)
		require.NoError(t, err)

		var kept, lost []int64
		for _, e := range l.entries {
			if updated := restored.entries[restored.index[e.Key]].Updated; updated == 0 {
				lost = append(lost, e.Updated)
			} else {
				require.Equal(t, e.Updated, updated, name)
				kept = append(kept, updated)
			}
		}
		assert.GreaterOrEqual(t, len(kept), row.atLeast, name)
		assert.Less(t, slices.Max(append(lost, 0)), slices.Min(kept), name)
	}
}
