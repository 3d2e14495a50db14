package database

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Tx is a transaction. Its statements are in the common form that Dialect describes.
type Tx struct {
	ctx       context.Context
	tx        *sql.Tx
	dialect   *Dialect
	stalled   *time.Timer // ends the transaction unless each statement resets it
	committed []func()
}

// AfterCommit calls do once the transaction is committed.
func (t *Tx) AfterCommit(do func()) { t.committed = append(t.committed, do) }

func (t *Tx) prepare(statement string) string {
	t.stalled.Reset(stallLimit)
	return t.dialect.rewrite.Replace(statement)
}

// Exec runs a statement that returns no rows.
func (t *Tx) Exec(statement string, args ...any) error {
	_, err := t.Count(statement, args...)
	return err
}

// Count is Exec, and also returns how many rows the statement changed.
func (t *Tx) Count(statement string, args ...any) (int64, error) {
	result, err := t.tx.ExecContext(t.ctx, t.prepare(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// DeleteListed deletes the rows of a table that have these values in a column. The table's key is watch and that column.
func (t *Tx) DeleteListed(table string, watch int64, column string, values []int64) error {
	return t.Exec(fmt.Sprintf(t.dialect.deleteListed, table, column), watch, List(values))
}

// Row runs a statement that returns one row at most.
func (t *Tx) Row(statement string, args ...any) *sql.Row {
	return t.tx.QueryRowContext(t.ctx, t.prepare(statement), args...)
}

// All runs a statement and returns its rows. For each row, columns gives the addresses to scan into.
func All[Row any](t *Tx, columns func(*Row) []any, statement string, args ...any) (all []Row, err error) {
	rows, err := t.tx.QueryContext(t.ctx, t.prepare(statement), args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err reports what Close would.
	for rows.Next() {
		var row Row
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Numbers is All for a statement that returns one number in each row.
func Numbers(t *Tx, statement string, args ...any) ([]int64, error) {
	return All(t, func(n *int64) []any { return []any{n} }, statement, args...)
}

// List returns the argument for a LIST. One argument for many numbers keeps a statement's text the same whatever their count.
func List(numbers []int64) string {
	encoded, _ := json.Marshal(append([]int64{}, numbers...)) // Numbers always encode.
	return string(encoded)
}

// Pairs returns the argument for a PAIRS.
func Pairs(pairs [][2]int64) string {
	var members []byte
	for _, pair := range pairs {
		members = fmt.Appendf(members, `,"%d":%d`, pair[0], pair[1])
	}
	return "{" + strings.TrimPrefix(string(members), ",") + "}"
}
