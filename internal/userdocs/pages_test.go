package userdocs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../../"

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)[^\n]*\n(.*?)^ *```$")

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(root + name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// filesUnder returns the files at any depth that have one of the extensions, by their path from the root.
func filesUnder(t *testing.T, folder string, extensions ...string) (names []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(root), folder, func(name string, _ fs.DirEntry, err error) error {
		if slices.Contains(extensions, path.Ext(name)) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func pages(t *testing.T) []string {
	t.Helper()
	return slices.Concat([]string{"README.md"}, filesUnder(t, "docs", ".md"), filesUnder(t, "examples", ".md"))
}
