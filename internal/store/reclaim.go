package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// tables lists the tables that have rows of a watch, each with how many of them one short transaction deletes.
var tables = [...]struct {
	name, key string
	rows      int
}{
	{"pollkeeper_events", "last", 100},
	{"pollkeeper_buffered", "batch", 100},
	{"pollkeeper_deliveries", "last", 10_000},
	{"pollkeeper_blocks", "block", 1000},
	{"pollkeeper_keys", "hash", 20_000},
}

// Reclaim deletes the events that are no longer retained, and the rows of forgotten watches. Workers may do so side by side.
func (s *Store) Reclaim(ctx context.Context) error {
	if s == nil {
		return ErrNone
	}
	var forgotten []int64
	var overdue []Name
	err := s.db.Read(ctx, func(tx *database.Tx) (err error) {
		if forgotten, err = database.Numbers(tx, `SELECT id FROM pollkeeper_watches WHERE name IS NULL`); err != nil {
			return err
		}
		overdue, err = database.All(tx, func(n *Name) []any { return []any{&n.Namespace, &n.ID} },
			`SELECT namespace, name FROM pollkeeper_watches WHERE name IS NOT NULL
			AND retain_ms + (SELECT delivered_at FROM pollkeeper_deliveries WHERE watch = id ORDER BY last LIMIT 1) <= $1`, time.Now().UnixMilli())
		return err
	})
	for _, id := range forgotten {
		err = errors.Join(err, s.deleteWatch(ctx, id))
	}
	for _, name := range overdue {
		err = errors.Join(err, s.deleteExpired(ctx, name))
	}
	return err
}

func (s *Store) deleteWatch(ctx context.Context, id int64) error {
	for _, table := range tables {
		statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE watch = $1
			AND %[2]s <= (SELECT max(%[2]s) FROM (SELECT %[2]s FROM %[1]s WHERE watch = $1 ORDER BY %[2]s LIMIT %[3]d) AS oldest)`, table.name, table.key, table.rows)
		for deleted := int64(1); deleted > 0; {
			if err := s.db.Write(ctx, func(tx *database.Tx) (err error) {
				deleted, err = tx.Count(statement, id)
				return err
			}); err != nil {
				return err
			}
		}
	}
	return s.db.Write(ctx, func(tx *database.Tx) error { return tx.Exec(`DELETE FROM pollkeeper_watches WHERE id = $1`, id) })
}

// deleteExpired locks the watch, so that it deletes no event that a replay has just made pending.
func (s *Store) deleteExpired(ctx context.Context, name Name) (err error) {
	for more := true; more && err == nil; {
		_, err = s.Watch(name, feed.Handle{}).change(ctx, func(r *row) error {
			lasts, err := database.Numbers(r.tx, `SELECT last FROM pollkeeper_deliveries WHERE watch = $1 AND delivered_at <= $2 ORDER BY last LIMIT 100`, r.id, r.retainedSince())
			if more = len(lasts) > 0; !more {
				return err
			}
			r.Reclaimed = max(r.Reclaimed, lasts[len(lasts)-1])
			if err := r.tx.Exec(`DELETE FROM pollkeeper_events WHERE watch = $1 AND last <= $2`, r.id, r.Reclaimed); err != nil {
				return err
			}
			return r.tx.Exec(`DELETE FROM pollkeeper_deliveries WHERE watch = $1 AND last <= $2`, r.id, r.Reclaimed)
		})
	}
	return err
}
