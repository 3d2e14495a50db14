package keys

import (
	"database/sql"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// blockEntries makes a block about one page of a database, so keys that come in no order cost no more than a row each would.
const blockEntries = 100

// block is a row of pollkeeper_blocks, and the changes to it that are not yet written.
type block struct {
	id      int64
	entries []ledger.Entry

	changed        bool
	added, removed []int64 // the hashes of keys
}

// add appends an entry, and returns its index.
func (b *block) add(e ledger.Entry) int {
	b.entries, b.added, b.changed = append(b.entries, e), append(b.added, int64(e.Key)), true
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

func (l *Ledger) read(ids []int64) ([]*block, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	type row struct {
		id   int64
		data []byte
	}
	rows, err := database.All(l.tx, func(r *row) []any { return []any{&r.id, &r.data} },
		`SELECT block, entries FROM pollkeeper_blocks WHERE watch = $1 AND block IN LIST($2) ORDER BY block`, l.watch, database.List(ids))
	if err != nil {
		return nil, err
	}
	blocks := make([]*block, len(rows))
	for i, r := range rows {
		blocks[i] = &block{id: r.id}
		if blocks[i].entries, err = ledger.UnpackBlock(r.data, l.totals.Walk); err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

// write stores the blocks that have changed, and brings the index up to date. The blocks are of no further use.
func (l *Ledger) write(blocks []*block) error {
	var removed []int64
	for _, b := range blocks {
		if !b.changed {
			continue
		}
		if len(b.removed) > 0 {
			b.entries = slices.DeleteFunc(b.entries, func(e ledger.Entry) bool { return slices.Contains(b.removed, int64(e.Key)) })
			removed = append(removed, b.removed...)
		}
		if err := l.writeBlock(b); err != nil {
			return err
		}
	}
	if len(removed) == 0 {
		return nil
	}
	count, err := l.tx.Count(`DELETE FROM pollkeeper_keys WHERE watch = $1 AND hash IN LIST($2)`, l.watch, database.List(removed))
	l.totals.Keys -= int(count)
	return err
}

func (l *Ledger) writeBlock(b *block) error {
	if len(b.entries) == 0 {
		return l.tx.Exec(`DELETE FROM pollkeeper_blocks WHERE watch = $1 AND block = $2`, l.watch, b.id)
	}
	walk, goneAt := b.summary(l.totals.Walk)
	err := l.tx.Exec(`INSERT INTO pollkeeper_blocks (watch, block, walk, gone_at, entries) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (watch, block) DO UPDATE SET walk = excluded.walk, gone_at = excluded.gone_at, entries = excluded.entries`,
		l.watch, b.id, walk, goneAt, ledger.PackBlock(b.entries, l.totals.Walk))
	if err != nil || len(b.added) == 0 {
		return err
	}
	l.totals.Keys += len(b.added)
	return l.tx.Exec(`INSERT INTO pollkeeper_keys (watch, hash, block) SELECT $1, value, $3 FROM LIST($2)`, l.watch, database.List(b.added), b.id)
}
