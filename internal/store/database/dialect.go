package database

import (
	"database/sql"
	"math"
	"strings"

	"github.com/pressly/goose/v3"
)

// Dialect is what differs between the databases. Statements are written once, with $1 for an
// argument and LIST($2) for a table of the numbers in a List, whose one column is named value.
// A List is always the second argument. PAIRS($2) is a table of Pairs, as the text columns key and value.
// MICROS() is the time by the database's clock, in microseconds since 1970.
type Dialect struct {
	name         string // of its folder of migrations
	goose        goose.Dialect
	rewrite      *strings.Replacer
	setup        string         // begins each transaction
	deleteListed string         // the format of the statement for Tx.DeleteListed
	reading      *sql.TxOptions // for a transaction that only reads
	writers      int64          // how many of this process's transactions may write at once
}

// The databases that a store can be in.
var (
	SQLite = &Dialect{
		name: "sqlite", goose: goose.DialectSQLite3,
		rewrite: strings.NewReplacer("LIST(", "json_each(", "PAIRS(", "json_each(", "$", "?",
			"INSERT INTO", "INSERT OR FAIL INTO", // Any error ends the transaction, so no journal need undo one statement.
			"MICROS()", "CAST(unixepoch('subsec') * 1000000 AS INTEGER)"),
		deleteListed: `DELETE FROM %[1]s WHERE watch = $1 AND %[2]s IN (SELECT value FROM LIST($2))`,
		writers:      1, // SQLite has one writer, and those that wait for it are served in no order
	}
	Postgres = &Dialect{
		name: "postgres", goose: goose.DialectPostgres,
		rewrite: strings.NewReplacer("LIST($2)", "unnest(translate($2::text, '[]', '{}')::bigint[]) AS list(value)",
			"PAIRS($2)", "json_each_text($2::text::json)", "MICROS()", "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"),
		// A worker that freezes in a transaction must not keep its locks. And a plan that
		// was made while a table was small must still use the index once it has millions of rows.
		setup: `SELECT set_config('idle_in_transaction_session_timeout', '20s', true),
			set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`,
		// With IN, a planner whose statistics are old goes through all of a watch's rows.
		deleteListed: `DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(SELECT (SELECT ctid FROM %[1]s WHERE watch = $1 AND %[2]s = value) FROM LIST($2)))`,
		reading:      &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true},
		writers:      math.MaxInt32,
	}
)
