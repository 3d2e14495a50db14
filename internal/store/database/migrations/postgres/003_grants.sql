-- +goose Up

-- The same migration for SQLite says what the tables are for.

CREATE TABLE pollkeeper_grants (
    id         TEXT NOT NULL PRIMARY KEY,
    sealed     TEXT NOT NULL,
    refreshes  BIGINT NOT NULL,
    holder     TEXT NOT NULL,
    held_until BIGINT NOT NULL
);

CREATE TABLE pollkeeper_grant_keys (
    token  TEXT NOT NULL PRIMARY KEY,
    sealed TEXT NOT NULL
);
