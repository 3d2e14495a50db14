package keys

import (
	"cmp"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// The newest blocks are left out of the index until they are this many, and are read whole instead. Hashes fall all over the
// index, so writing each page's keys at once would rewrite a part of it for every key.
const maxUnindexed = 200

// blocksOf returns the IDs of the indexed blocks that have any of these keys.
func (l *Ledger) blocksOf(hashes []int64) ([]int64, error) {
	if len(hashes) == 0 || l.totals.Indexed == 0 {
		return nil, nil
	}
	slices.Sort(hashes)
	ids, err := database.Numbers(l.tx, `SELECT DISTINCT coalesce((SELECT block FROM pollkeeper_keys WHERE watch = $1 AND hash = value), 0) FROM LIST($2)`,
		l.watch, database.List(hashes))
	return slices.DeleteFunc(ids, func(id int64) bool { return id == 0 }), err
}

// unindexed returns the blocks that the index does not have yet.
func (l *Ledger) unindexed(wanted func(key uint64) bool) ([]*block, error) {
	return l.read(`SELECT block, entries FROM pollkeeper_blocks WHERE watch = $1 AND block > $2`, l.totals.Indexed, wanted)
}

// catchUp adds the unindexed blocks to the index, if there are enough of them. No key is added to a block after that.
func (l *Ledger) catchUp() error {
	if l.totals.LastBlock-l.totals.Indexed < maxUnindexed {
		return nil
	}
	blocks, err := l.unindexed(nil)
	if err != nil {
		return err
	}
	var pairs [][2]int64
	for _, b := range blocks {
		for _, e := range b.entries {
			pairs = append(pairs, [2]int64{int64(e.Key), b.id})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	l.totals.Indexed = l.totals.LastBlock
	return l.tx.Exec(`INSERT INTO pollkeeper_keys (watch, hash, block) SELECT $1, CAST(key AS BIGINT), CAST(value AS BIGINT) FROM PAIRS($2)`,
		l.watch, database.Pairs(pairs))
}
