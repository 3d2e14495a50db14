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
}

// Ledger implements ledger.Ledger within one transaction, which must have the watch locked.
type Ledger struct {
	tx     *database.Tx
	watch  int64
	totals *Totals

	// These have the blocks that the last Load read.
	blocks map[int64]*block
	slots  map[uint64]slot
}

// slot is where an entry lies.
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
	l.blocks, l.slots = map[int64]*block{}, make(map[uint64]slot, len(keys)+2*blockEntries)
	for _, every := range [...]int{sampleEvery, 1} {
		var unknown []int64
		for i := 0; i < len(keys); i += every {
			if _, found := l.slots[keys[i]]; !found {
				unknown = append(unknown, int64(keys[i]))
			}
		}
		if err := l.loadBlocksOf(unknown); err != nil {
			return set, err
		}
	}
	for _, key := range keys {
		if at, found := l.slots[key]; found {
			set.Entries[key] = at.block.entries[at.index]
		}
	}
	return set, nil
}

func (l *Ledger) loadBlocksOf(hashes []int64) error {
	if len(hashes) == 0 || l.Len() == 0 {
		return nil
	}
	ids, err := database.Numbers(l.tx, `SELECT DISTINCT block FROM pollkeeper_keys WHERE watch = $1 AND hash IN LIST($2)`, l.watch, database.List(hashes))
	if err != nil {
		return err
	}
	blocks, err := l.read(ids)
	for _, b := range blocks {
		l.blocks[b.id] = b
		for i, e := range b.entries {
			l.slots[e.Key] = slot{b, i}
		}
	}
	return err
}

// Save implements ledger.Ledger. It must follow the Load of the same keys.
func (l *Ledger) Save(keys []uint64, set ledger.Set) error {
	var tail *block
	for _, key := range keys {
		e, kept := set.Entries[key]
		switch at, stored := l.slots[key]; {
		case stored:
			at.block.replace(at.index, e, kept)
		case kept:
			var err error
			if tail, err = l.blockWithRoom(tail); err != nil {
				return err
			}
			l.slots[key] = slot{tail, tail.add(e)}
		}
	}
	return l.write(slices.Collect(maps.Values(l.blocks)))
}

// blockWithRoom returns the block for a new key. Tail is the one that took the key before, if any did.
func (l *Ledger) blockWithRoom(tail *block) (*block, error) {
	if tail == nil {
		tail = l.blocks[l.totals.LastBlock]
	}
	if tail == nil {
		last, err := l.read([]int64{l.totals.LastBlock})
		if err != nil {
			return nil, err
		}
		if len(last) > 0 {
			tail = last[0]
		}
	}
	if tail == nil || len(tail.entries) >= blockEntries {
		l.totals.LastBlock++
		tail = &block{id: l.totals.LastBlock, entries: make([]ledger.Entry, 0, blockEntries)}
	}
	l.blocks[tail.id] = tail
	return tail, nil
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
		blocks, err := l.read(some)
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
