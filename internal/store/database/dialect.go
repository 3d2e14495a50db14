package database

import (
	"database/sql"
	"math"
	"strings"

	"github.com/pressly/goose/v3"
)

// Dialect is what differs between the databases. Statements are written once, with $1 for an
// argument and LIST($2) for a table of the numbers in a List, whose one column is named value.
// A List is always the second argument, and may also follow IN.
// MICROS() is the time by the database's clock, in microseconds since 1970.
type Dialect struct {
	name    string // of its folder of migrations
	goose   goose.Dialect
	rewrite *strings.Replacer
	setup   string         // begins each transaction
	reading *sql.TxOptions // for a transaction that only reads
	writers int64          // how many of this process's transactions may write at once
}

// The databases that a store can be in.
var (
	SQLite = &Dialect{
		name: "sqlite", goose: goose.DialectSQLite3,
		rewrite: strings.NewReplacer("IN LIST($2)", "IN (SELECT value FROM json_each(?2))", "LIST(", "json_each(", "$", "?",
			"MICROS()", "CAST(unixepoch('subsec') * 1000000 AS INTEGER)"),
		writers: 1, // SQLite has one writer, and those that wait for it are served in no order
	}
	Postgres = &Dialect{
		name: "postgres", goose: goose.DialectPostgres,
		rewrite: strings.NewReplacer("IN LIST($2)", "= ANY("+postgresArray+")", "LIST($2)", "unnest("+postgresArray+") AS list(value)",
			"MICROS()", "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"),
		// A worker that freezes in a transaction must not keep its locks. And a plan that
		// was made while a table was small must still use the index once it has millions of rows.
		setup: `SELECT set_config('idle_in_transaction_session_timeout', '20s', true),
			set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`,
		reading: &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true},
		writers: math.MaxInt32,
	}
)

const postgresArray = `translate($2::text, '[]', '{}')::bigint[]`
