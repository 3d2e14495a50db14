// Package layers checks which packages may import what. It only reads source files, so it does not link the server.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module             = "github.com/pollkeeper/pollkeeper"
	maxInternalFolders = 12
)

var (
	repository  = os.DirFS("../..")
	purePackage = regexp.MustCompile(`^internal/((decide|format)(/.+)?|source)$`)
	ioPackage   = regexp.MustCompile(`^(go\.temporal\.io|net/http|database/sql)(/|$)`)
)

func TestDecisionsImportNoTemporalHTTPOrSQL(t *testing.T) {
	imports := importsByFolder(t, repository)
	require.Contains(t, imports, "internal/source", "the search finds the packages")
	assert.Empty(t, forbiddenImports(imports))
}

func TestInternalHasAtMostADozenFolders(t *testing.T) {
	assert.Empty(t, surplusFolders(t, repository))
}

func TestForbiddenImportsAreFound(t *testing.T) {
	importing := func(name string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`package p; import _ "` + name + `"`)}
	}
	tree := fstest.MapFS{
		"internal/decide/a/a.go":         importing("go.temporal.io/sdk/workflow"),
		"internal/decide/b/b.go":         importing(module + "/spec"),
		"internal/decide/c/c_test.go":    importing("net/http"),
		"internal/format/d/d_windows.go": importing("database/sql/driver"),
		"internal/source/source.go":      importing(module),
		"internal/source/fetch/fetch.go": importing("net/http"),
		"spec/spec.go":                   importing(module + "/internal/source/fetch"),
		"client.go":                      importing("database/sql"),
	}
	assert.ElementsMatch(t, []string{
		"internal/decide/a -> go.temporal.io/sdk/workflow",
		"internal/decide/b -> spec -> internal/source/fetch -> net/http",
		"internal/format/d -> database/sql/driver",
		"internal/source -> . -> database/sql",
	}, forbiddenImports(importsByFolder(t, tree)))
}

func TestAThirteenthFolderIsFound(t *testing.T) {
	tree := fstest.MapFS{"internal/doc.go": {}}
	for _, name := range strings.Split("abcdefghijklm", "") {
		tree["internal/"+name+"/nested/file.go"] = &fstest.MapFile{}
	}
	assert.Equal(t, []string{"m"}, surplusFolders(t, tree))
}

// importsByFolder returns what the files of each folder import, for any platform, leaving out tests.
func importsByFolder(t *testing.T, tree fs.FS) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		require.NoError(t, err)
		for _, imported := range file.Imports {
			imports[path.Dir(name)] = append(imports[path.Dir(name)], strings.Trim(imported.Path.Value, `"`))
		}
		return nil
	}))
	return imports
}

// forbiddenImports returns each chain of our own packages that leads from a pure one to Temporal, HTTP or SQL.
// It does not follow other modules: a feed parser may import net/http for functions that we never call.
func forbiddenImports(imports map[string][]string) (chains []string) {
	var follow func(folder, chain string, seen map[string]bool)
	follow = func(folder, chain string, seen map[string]bool) {
		for _, name := range imports[folder] {
			if seen[name] {
				continue
			}
			seen[name] = true
			if rest, ours := strings.CutPrefix(name+"/", module+"/"); ours {
				follow(path.Clean(rest), chain+" -> "+path.Clean(rest), seen)
			} else if ioPackage.MatchString(name) {
				chains = append(chains, chain+" -> "+name)
			}
		}
	}
	for folder := range imports {
		if purePackage.MatchString(folder) {
			follow(folder, folder, map[string]bool{})
		}
	}
	return chains
}

// surplusFolders returns the folders directly under internal that come after the first dozen.
func surplusFolders(t *testing.T, tree fs.FS) (names []string) {
	entries, err := fs.ReadDir(tree, "internal")
	require.NoError(t, err)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() })
	for _, entry := range entries[min(len(entries), maxInternalFolders):] {
		names = append(names, entry.Name())
	}
	return names
}
