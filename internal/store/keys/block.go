package keys

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// blockEntries makes a block about one page of a database, so keys that come in no order cost no more than a row each would.
const blockEntries = 100

const blocksPerStatement = 25

// block is a row of pollkeeper_blocks, and the changes to it that are not yet written.
type block struct {
	id      int64
	entries []ledger.Entry

	changed bool
	removed []int64 // the hashes of keys
}

// add appends an entry, and returns its index.
func (b *block) add(e ledger.Entry) int {
	b.entries, b.changed = append(b.entries, e), true
	return len(b.entries) - 1
}

// replace changes an entry, or removes it unless it is kept. The other entries keep their indexes until the block is written.
func (b *block) replace(index int, e ledger.Entry, kept bool) {
	e.Rank = 0 // it is not stored, so it is no change
	switch {
	case !kept:
		b.removed, b.changed = append(b.removed, int64(b.entries[index].Key)), true
	case e != b.entries[index]:
		b.entries[index], b.changed = e, true
	}
}

// summary returns the columns by which a search skips the block. Walk is below the current one unless that has
// marked all the entries that are not gone, and goneAt is when the first of the others went.
func (b *block) summary(current int64) (walk, goneAt sql.NullInt64) {
	walk.Int64 = current
	for _, e := range b.entries {
		switch {
		case e.GoneAt == 0 && e.Marked:
			walk.Valid = true
		case e.GoneAt == 0:
			walk = sql.NullInt64{Int64: current - 1, Valid: true}
		case !goneAt.Valid || e.GoneAt < goneAt.Int64:
			goneAt = sql.NullInt64{Int64: e.GoneAt, Valid: true}
		}
	}
	return walk, goneAt
}

func (l *Ledger) readByID(ids []int64) ([]*block, error) {
	return l.read(`SELECT value, (SELECT entries FROM pollkeeper_blocks WHERE watch = $1 AND block = value) FROM LIST($2)`, database.List(ids), nil)
}

// read returns the blocks that a statement selects. If wanted is set, it leaves out those that have no such key, but never the last.
func (l *Ledger) read(statement string, argument any, wanted func(key uint64) bool) ([]*block, error) {
	type row struct {
		id   int64
		data []byte
	}
	rows, err := database.All(l.tx, func(r *row) []any { return []any{&r.id, &r.data} }, statement, l.watch, argument)
	if err != nil {
		return nil, err
	}
	var blocks []*block
	for _, r := range rows {
		if wanted != nil && r.id != l.totals.LastBlock && !ledger.BlockHas(r.data, wanted) {
			continue
		}
		entries, err := ledger.UnpackBlock(r.data, l.totals.Walk)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, &block{id: r.id, entries: entries})
	}
	return blocks, nil
}

// write stores the blocks that have changed, and takes the removed keys out of the index. The blocks are of no further use.
func (l *Ledger) write(blocks []*block) error {
	var kept []*block
	var emptied, removed []int64
	for _, b := range blocks {
		if before := len(b.entries); len(b.removed) > 0 {
			b.entries = slices.DeleteFunc(b.entries, func(e ledger.Entry) bool { return slices.Contains(b.removed, int64(e.Key)) })
			removed, l.totals.Keys = append(removed, b.removed...), l.totals.Keys-(before-len(b.entries))
		}
		if len(b.entries) == 0 {
			emptied = append(emptied, b.id)
		} else if b.changed {
			kept = append(kept, b)
		}
	}
	for some := range slices.Chunk(kept, blocksPerStatement) {
		if err := l.upsert(some); err != nil {
			return err
		}
	}
	if len(removed) == 0 {
		return nil
	}
	if err := l.tx.DeleteListed("pollkeeper_blocks", l.watch, "block", emptied); err != nil {
		return err
	}
	return l.tx.DeleteListed("pollkeeper_keys", l.watch, "hash", removed)
}

func (l *Ledger) upsert(blocks []*block) error {
	var rows []string
	args := []any{l.watch}
	for _, b := range blocks {
		walk, goneAt := b.summary(l.totals.Walk)
		n := len(args)
		rows = append(rows, fmt.Sprintf("($1, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4))
		args = append(args, b.id, walk, goneAt, ledger.PackBlock(b.entries, l.totals.Walk))
	}
	return l.tx.Exec(`INSERT INTO pollkeeper_blocks (watch, block, walk, gone_at, entries) VALUES `+strings.Join(rows, ", ")+`
		ON CONFLICT (watch, block) DO UPDATE SET walk = excluded.walk, gone_at = excluded.gone_at, entries = excluded.entries`, args...)
}
