package upgrade

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	recordAs  = flag.String("record", "", "save this build's data in that folder of testdata, such as v2")
	overwrite = flag.Bool("overwrite", false, "let -record replace a folder")
)

// TestRecord is the recorder behind make record. It changes testdata only once every run has succeeded.
func TestRecord(t *testing.T) {
	if *recordAs == "" {
		t.Skip("make record runs it")
	}
	require.Regexp(t, `^v[0-9]+$`, *recordAs, "FORMAT is v and a number")
	target := filepath.Join("testdata", *recordAs)
	if _, err := os.Stat(target); err == nil && !*overwrite {
		t.Fatalf("%s exists, and what a release stored must stay; choose another FORMAT, or set OVERWRITE=1 if no release has used it", target)
	}

	require.NotEmpty(t, os.Getenv("POLLKEEPER_TEST_POSTGRES"), "a store on Postgres is saved too")

	draft, temporal := t.TempDir(), startEngine(t, "")
	t.Run("runs", func(t *testing.T) {
		part := func(name string, record func(*testing.T)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				record(t)
			})
		}
		for _, scenario := range scenarios() {
			part(scenario.name, func(t *testing.T) { recordHistories(t, temporal, scenario, filepath.Join(draft, "histories")) })
		}
		part("checkpoints", func(t *testing.T) { recordCheckpoints(t, temporal, filepath.Join(draft, "checkpoints")) })
		part("stores", func(t *testing.T) { recordStores(t, temporal, filepath.Join(draft, "stores")) })
		part("state", func(t *testing.T) { recordState(t, draft) })
	})
	if !t.Failed() {
		require.NoError(t, os.RemoveAll(target))
		require.NoError(t, os.CopyFS(target, os.DirFS(draft)))
	}
}
