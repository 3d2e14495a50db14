-- +goose Up

-- One row, which tells this store from any other.
CREATE TABLE pollkeeper_store (id TEXT NOT NULL);
INSERT INTO pollkeeper_store VALUES (lower(hex(randomblob(8))));

-- A watch that is forgotten loses its name at once, and its rows later. No id is used twice.
CREATE TABLE pollkeeper_watches (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT NOT NULL,
    name      TEXT,
    revision  INTEGER NOT NULL,
    retain_ms INTEGER NOT NULL,
    state     BLOB NOT NULL,
    UNIQUE (namespace, name)
);

-- The ledger: which block has each key, and the blocks.
CREATE TABLE pollkeeper_keys (
    watch INTEGER NOT NULL,
    hash  INTEGER NOT NULL,
    block INTEGER NOT NULL,
    PRIMARY KEY (watch, hash)
) WITHOUT ROWID;

CREATE TABLE pollkeeper_blocks (
    watch   INTEGER NOT NULL,
    block   INTEGER NOT NULL,
    walk    INTEGER,
    gone_at INTEGER,
    entries BLOB NOT NULL,
    PRIMARY KEY (watch, block)
);

-- A row is a batch of events, numbered from first to last.
CREATE TABLE pollkeeper_events (
    watch     INTEGER NOT NULL,
    last      INTEGER NOT NULL,
    first     INTEGER NOT NULL,
    epoch     TEXT NOT NULL,
    stored_at INTEGER NOT NULL,
    seen_at   INTEGER NOT NULL,
    raw       INTEGER NOT NULL,
    records   BLOB NOT NULL,
    PRIMARY KEY (watch, last)
);

-- Batches that have no numbers yet, because they are to go out oldest first when their walk ends.
CREATE TABLE pollkeeper_buffered (
    watch   INTEGER NOT NULL,
    batch   INTEGER NOT NULL,
    records BLOB NOT NULL,
    PRIMARY KEY (watch, batch)
);

-- By the time delivered_at, the events up to last had been delivered.
CREATE TABLE pollkeeper_deliveries (
    watch        INTEGER NOT NULL,
    last         INTEGER NOT NULL,
    delivered_at INTEGER NOT NULL,
    PRIMARY KEY (watch, last)
) WITHOUT ROWID;
