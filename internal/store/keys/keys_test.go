package keys

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
)

// mark reads keys as a walk does, and returns how many were known.
func mark(t require.TestingT, l ledger.Ledger, keys []uint64) int {
	set, err := l.Load(keys)
	require.NoError(t, err)
	known := len(set.Entries)
	for _, key := range keys {
		set.Entries[key] = ledger.Entry{Key: key, Version: key & 0xffff, Marked: true, Name: "ord_0123456789abcdef"}
	}
	require.NoError(t, l.Save(keys, set))
	return known
}

func TestALargeLedgerAgreesWithTheOneInMemory(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		require.NoError(t, connect().Write(t.Context(), func(tx *database.Tx) error {
			random, totals := rand.New(rand.NewPCG(1, 2)), new(Totals)
			ledgers := []ledger.Ledger{new(ledger.Memory), New(tx, 1, totals)}
			for walk := range 3 {
				for range 4 {
					page := make([]uint64, 10_000)
					for i := range page {
						page[i] = random.Uint64N(60_000) * 0x9e3779b97f4a7c15
					}
					require.Equal(t, mark(t, ledgers[0], page), mark(t, ledgers[1], page))
				}
				for _, l := range ledgers {
					require.NoError(t, l.EditGone(math.MaxInt64, func(*ledger.Entry) bool { return false }))
					require.NoError(t, l.EditUnmarked(func(e *ledger.Entry) bool { e.GoneAt = int64(walk + 1); return true }))
					l.EndWalk()
				}
				require.Equal(t, ledgers[0].Len(), ledgers[1].Len())
			}
			require.Positive(t, totals.Indexed, "the index was used")
			return nil
		}))
	})
}

// BenchmarkFirstWalk takes a page of 1,000 new keys in each round. Run it with -benchtime 1000x to reach a million.
func BenchmarkFirstWalk(b *testing.B) {
	db, err := database.OpenSQLite(filepath.Join(b.TempDir(), "store.db"))
	require.NoError(b, err)
	defer func() { _ = db.Close() }()
	random, totals, page := rand.New(rand.NewPCG(1, 2)), new(Totals), make([]uint64, 1000)
	for b.Loop() {
		for i := range page {
			page[i] = random.Uint64()
		}
		require.NoError(b, db.Write(b.Context(), func(tx *database.Tx) error {
			mark(b, New(tx, 1, totals), page)
			return nil
		}))
	}
}
