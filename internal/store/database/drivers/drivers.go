// Package drivers links the drivers for a store. Pollkeeper's programs import it, and its library does not.
package drivers

import (
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite"
)
