//go:build unix

package file

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestOnlyAllowedPathsAreAnswered(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	for _, name := range []string{"in/here", "in/a b", "out/secret", "out/deep/x", "inner/x", "own/file"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, nil, 0o000))
	}
	require.NoError(t, syscall.Mkfifo("in/pipe", 0o600))
	for link, target := range map[string]string{
		"alias": "in", "in/near": "here", "in/whole": root + "/in/here", "in/dangling": "later", "in/loop": "loop",
		"in/leak": "../out/secret", "in/guess": "../out/none", "in/door": root + "/out/deep", "in/sly": "door/../secret",
	} {
		require.NoError(t, os.Symlink(target, link))
	}

	files := Source{Folders: []string{root + "/alias"}, Paths: []string{root + "/own"}}
	for want, paths := range map[string][]string{
		"exists":  {"in", "in/here", "in/a%20b", "in/pipe", "in/near", "in/whole", "alias/here", "own"},
		"missing": {"in/none", "in/no/such/folder", "in/here/x", "in/dangling"},
		"refused": {"", "out/secret", "out/none", "inner/x", "in/leak", "in/guess", "in/door/x", "in/door/none", "in/sly", "own/file"},
		"failed":  {"in/loop"},
	} {
		for _, path := range paths {
			got, err := files.Do(t.Context(), source.Request{URL: "file://" + root + "/" + path, Timeout: time.Minute})
			if err != nil {
				got.Answer = map[source.Kind]string{source.Refused: "refused", source.Network: "failed"}[err.Kind]
			}
			assert.Equal(t, want, got.Answer, path)
		}
	}
}
