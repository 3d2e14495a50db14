#!/bin/sh
# Creates or upgrades Temporal's two databases, and creates the one for the worker's store. Safe to run again.
# temporal-sql-tool reads the connection from the SQL_* variables.
set -eu

schemas=${SCHEMA_DIR:-/etc/temporal/schema/postgresql/v12}

migrate() {
	temporal-sql-tool --database "$1" create-database
	temporal-sql-tool --database "$1" setup-schema --version 0.0
	temporal-sql-tool --database "$1" update-schema --schema-dir "$schemas/$2/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility

# The worker creates its own tables.
temporal-sql-tool --database pollkeeper create-database
