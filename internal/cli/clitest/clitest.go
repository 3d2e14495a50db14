// Package clitest keeps the tests of the commands apart from the developer's settings and files.
package clitest

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Isolate hides the developer's own Temporal settings, and moves to an empty folder.
func Isolate(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Chdir(t.TempDir())
	t.Setenv("TEMPORAL_CONFIG_FILE", "temporal.toml")
}

// Write creates a file.
func Write(t *testing.T, name, content string) {
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
}
