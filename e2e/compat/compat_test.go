// Package compat checks that what a release offered is still offered. Each folder of testdata holds
// one release's Go API, flags and schemas as facts, one a line, and the checksums of its saved data.
package compat

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const repository = "../.."

var record = flag.String("record", "", "save today's surface in this new folder of testdata")

// surface is one thing that a release promises.
type surface struct {
	file string
	// today lists the facts of the working tree, in the terms of a release and the facts that it saved.
	today func(t *testing.T, release string, saved []string) []string
	// breaks lists the differences that a user of the release would suffer from.
	breaks func(saved, today []string) []string
}

var surfaces = []surface{
	{"api.txt", func(t *testing.T, _ string, saved []string) []string {
		return apiFacts(publicPackages(t), saved)
	}, lost},
	{"flags.txt", func(*testing.T, string, []string) []string { return programFacts() }, lost},
	{"schema.txt", func(t *testing.T, _ string, _ []string) []string {
		return slices.Concat(schemaFacts(t, "spec", printedSchema(t, "spec")), schemaFacts(t, "config", printedSchema(t, "config")))
	}, narrowed},
	{"upgrade.sha256", func(t *testing.T, release string, _ []string) []string {
		return checksums(t, os.DirFS(filepath.Join(repository, "e2e/upgrade/testdata", release)))
	}, changed},
}

func TestEveryReleaseIsStillServed(t *testing.T) {
	releases, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		for _, s := range surfaces {
			t.Run(release.Name()+"/"+s.file, func(t *testing.T) {
				content, err := os.ReadFile(filepath.Join("testdata", release.Name(), s.file))
				require.NoError(t, err)
				saved := strings.Split(strings.TrimSpace(string(content)), "\n")
				if breaks := s.breaks(saved, s.today(t, release.Name(), saved)); len(breaks) > 0 {
					assert.Fail(t, "change the code, not the saved file", strings.Join(breaks, "\n"))
				}
			})
		}
	}
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("needs -record")
	}
	files := map[string]string{}
	for _, s := range surfaces {
		files[s.file] = strings.Join(sorted(s.today(t, *record, nil)), "\n") + "\n"
	}
	dir := filepath.Join("testdata", *record)
	require.NoError(t, os.Mkdir(dir, 0o755), "a release's folder is never replaced")
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func lost(saved, today []string) []string { return label("lost: ", without(saved, today)) }

func changed(saved, today []string) []string {
	return append(lost(saved, today), label("new: ", without(today, saved))...)
}

func without(facts, others []string) []string {
	others = sorted(others)
	return slices.DeleteFunc(sorted(facts), func(fact string) bool {
		_, found := slices.BinarySearch(others, fact)
		return found
	})
}

func sorted(facts []string) []string { return slices.Compact(slices.Sorted(slices.Values(facts))) }

func label(prefix string, facts []string) (labelled []string) {
	for _, fact := range facts {
		labelled = append(labelled, prefix+fact)
	}
	return labelled
}
