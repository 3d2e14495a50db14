// Package keys is the ledger of a watch that is in a store.
//
// Each walk marks every key that it reads, which with a row for each key would rewrite a million rows. So entries lie in
// blocks, in the order in which they were first listed, and a page of a list that keeps its order touches only a few.
// An index, written once for each key, says which block has it.
package keys

import (
	"maps"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// sampleEvery is how far apart the keys are that Load looks up first. Their blocks then usually have the keys between them.
const sampleEvery = blockEntries / 2

// Totals is what a ledger needs to remember between transactions. Its owner stores it.
type Totals struct {
	Keys      int   `json:"keys"`
	Walk      int64 `json:"walk"` // how many walks have been complete
	LastBlock int64 `json:"last_block"`
	Indexed   int64 `json:"indexed"` // the last block that is in the index
}

// Ledger implements ledger.Ledger within one transaction, which must have the watch locked.
type Ledger struct {
	tx     *database.Tx
	watch  int64
	totals *Totals

	// These have the blocks that the last Load read, and its keys.
	blocks map[int64]*block
	slots  map[uint64]slot
}

// slot is where an entry lies. Its block is nil if there is no such entry.
type slot struct {
	block *block
	index int
}

// New returns the ledger of the watch with that row ID.
func New(tx *database.Tx, watch int64, totals *Totals) *Ledger {
	return &Ledger{tx: tx, watch: watch, totals: totals}
}

// Len implements ledger.Ledger.
func (l *Ledger) Len() int { return l.totals.Keys }

// EndWalk implements ledger.Ledger.
func (l *Ledger) EndWalk() { l.totals.Walk++ }

// Load implements ledger.Ledger.
func (l *Ledger) Load(keys []uint64) (ledger.Set, error) {
	set := ledger.Set{Entries: make(map[uint64]ledger.Entry, len(keys))}
	l.blocks, l.slots = map[int64]*block{}, make(map[uint64]slot, len(keys))
	for _, key := range keys {
		l.slots[key] = slot{}
	}
	wanted := func(key uint64) bool {
		_, asked := l.slots[key]
		return asked
	}
	for _, search := range [...]func() ([]*block, error){
		func() ([]*block, error) { return l.readIndexed(keys, sampleEvery) },
		func() ([]*block, error) { return l.unindexed(wanted) },
		func() ([]*block, error) { return l.readIndexed(keys, 1) },
	} {
		if len(set.Entries) == len(l.slots) {
			break
		}
		blocks, err := search()
		if err != nil {
			return set, err
		}
		for _, b := range blocks {
			l.blocks[b.id] = b
			for i, e := range b.entries {
				if wanted(e.Key) {
					l.slots[e.Key], set.Entries[e.Key] = slot{b, i}, e
				}
			}
		}
	}
	return set, nil
}

// readIndexed returns the indexed blocks that have every nth key, leaving out the keys that are found already.
func (l *Ledger) readIndexed(keys []uint64, n int) ([]*block, error) {
	var hashes []int64
	for i := 0; i < len(keys); i += n {
		if l.slots[keys[i]].block == nil {
			hashes = append(hashes, int64(keys[i]))
		}
	}
	ids, err := l.blocksOf(hashes)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return l.readByID(ids)
}

// Save implements ledger.Ledger. It must follow the Load of the same keys.
func (l *Ledger) Save(keys []uint64, set ledger.Set) error {
	for _, key := range keys {
		e, kept := set.Entries[key]
		switch at := l.slots[key]; {
		case at.block != nil:
			at.block.replace(at.index, e, kept)
		case kept:
			tail := l.blockWithRoom()
			l.slots[key] = slot{tail, tail.add(e)}
			l.totals.Keys++
		}
	}
	if err := l.write(slices.Collect(maps.Values(l.blocks))); err != nil {
		return err
	}
	return l.catchUp()
}

// blockWithRoom returns the block for a new key. Load has read the last block in its search for that key.
func (l *Ledger) blockWithRoom() *block {
	tail := l.blocks[l.totals.LastBlock]
	if tail == nil || tail.id <= l.totals.Indexed || len(tail.entries) >= blockEntries {
		l.totals.LastBlock++
		tail = &block{id: l.totals.LastBlock, entries: make([]ledger.Entry, 0, blockEntries)}
		l.blocks[tail.id] = tail
	}
	return tail
}

// EditUnmarked implements ledger.Ledger.
func (l *Ledger) EditUnmarked(edit ledger.Edit) error {
	return l.edit(`walk < $2`, l.totals.Walk, func(e *ledger.Entry) bool { return e.Marked || e.GoneAt != 0 || edit(e) })
}

// EditGone implements ledger.Ledger.
func (l *Ledger) EditGone(by int64, edit ledger.Edit) error {
	return l.edit(`gone_at <= $2`, by, func(e *ledger.Entry) bool { return !e.GoneBy(by) || edit(e) })
}

// edit goes through the blocks that meet a condition, a few at a time.
func (l *Ledger) edit(condition string, value int64, edit ledger.Edit) error {
	ids, err := database.Numbers(l.tx, `SELECT block FROM pollkeeper_blocks WHERE watch = $1 AND `+condition+` ORDER BY block`, l.watch, value)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, 100) {
		blocks, err := l.readByID(some)
		if err != nil {
			return err
		}
		for _, b := range blocks {
			for i, e := range b.entries {
				kept := edit(&e)
				b.replace(i, e, kept)
			}
		}
		if err := l.write(blocks); err != nil {
			return err
		}
	}
	return nil
}
