-- +goose Up

-- A row has the encrypted tokens of one OAuth2 grant, and the lease of the worker that is refreshing it.
CREATE TABLE pollkeeper_grants (
    id         TEXT NOT NULL PRIMARY KEY,
    sealed     TEXT NOT NULL,
    refreshes  BIGINT NOT NULL,
    holder     TEXT NOT NULL,
    held_until BIGINT NOT NULL
) WITHOUT ROWID;

-- A row has the hash of a refresh token, and its grant's key encrypted with that token.
CREATE TABLE pollkeeper_grant_keys (
    token  TEXT NOT NULL PRIMARY KEY,
    sealed TEXT NOT NULL
) WITHOUT ROWID;
