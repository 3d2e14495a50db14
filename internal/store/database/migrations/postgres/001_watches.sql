-- +goose Up

-- The same migration for SQLite says what each table is for.

CREATE TABLE pollkeeper_store (id TEXT NOT NULL);
INSERT INTO pollkeeper_store VALUES (right(gen_random_uuid()::text, 12));

CREATE TABLE pollkeeper_watches (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace TEXT NOT NULL,
    name      TEXT,
    revision  BIGINT NOT NULL,
    retain_ms BIGINT NOT NULL,
    state     BYTEA NOT NULL,
    UNIQUE (namespace, name)
);

CREATE TABLE pollkeeper_keys (
    watch BIGINT NOT NULL,
    hash  BIGINT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (watch, hash)
);

CREATE TABLE pollkeeper_blocks (
    watch   BIGINT NOT NULL,
    block   BIGINT NOT NULL,
    walk    BIGINT,
    gone_at BIGINT,
    entries BYTEA NOT NULL,
    PRIMARY KEY (watch, block)
);

CREATE TABLE pollkeeper_events (
    watch     BIGINT NOT NULL,
    last      BIGINT NOT NULL,
    first     BIGINT NOT NULL,
    epoch     TEXT NOT NULL,
    stored_at BIGINT NOT NULL,
    seen_at   BIGINT NOT NULL,
    raw       BIGINT NOT NULL,
    records   BYTEA NOT NULL,
    PRIMARY KEY (watch, last)
);

CREATE TABLE pollkeeper_buffered (
    watch   BIGINT NOT NULL,
    batch   BIGINT NOT NULL,
    records BYTEA NOT NULL,
    PRIMARY KEY (watch, batch)
);

CREATE TABLE pollkeeper_deliveries (
    watch        BIGINT NOT NULL,
    last         BIGINT NOT NULL,
    delivered_at BIGINT NOT NULL,
    PRIMARY KEY (watch, last)
);

-- These are hashes, or compressed already, so Postgres need not try to compress them.
ALTER TABLE pollkeeper_blocks ALTER entries SET STORAGE EXTERNAL, SET (toast_tuple_target = 8000); -- A block stays in its row.
ALTER TABLE pollkeeper_events ALTER records SET STORAGE EXTERNAL;
ALTER TABLE pollkeeper_buffered ALTER records SET STORAGE EXTERNAL;
