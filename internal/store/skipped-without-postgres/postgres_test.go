// Package postgres_test makes a plain "go test ./..." show that the tests on Postgres were skipped. Without -v, all that
// go test prints of a package that passes is its path, and "[no tests to run]" if its output has the line below.
package postgres_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
)

func TestPostgresTakesTheSchema(t *testing.T) {
	defer func() {
		if t.Skipped() {
			fmt.Println("testing: warning: no tests to run")
		}
	}()
	address := dbtest.PostgresURL(t)
	db, err := database.OpenPostgres(func(context.Context) (string, error) { return address, nil })
	require.NoError(t, err)
	require.NoError(t, db.Migrate(t.Context()))
	require.NoError(t, db.Close())
}
