package world

import (
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// skipped walks a feed, and returns the keys that it listed throughout but on no page.
func skipped(t *testing.T, f *feed) (keys []string) {
	t.Helper()
	seen := map[string]bool{}
	for next := "/"; next != ""; {
		asked, err := url.Parse(next)
		require.NoError(t, err)
		var p page
		p, next = f.list(*asked)
		for _, r := range p.Items {
			seen[r.Key] = true
		}
	}
	for _, r := range f.records {
		if !r.deleted && !seen[r.Key] {
			keys = append(keys, r.Key)
		}
	}
	return keys
}

func TestWalksThatCountSkipRowsButNeverTwiceInARow(t *testing.T) {
	for _, s := range styles() {
		f := newFeed(s, rand.New(rand.NewPCG(1, 1)), judge.Tally{})
		var skips []bool
		for range 5 {
			skips = append(skips, len(skipped(t, f)) > 0)
		}
		counted := s.counts != keyset
		assert.Equal(t, []bool{counted, false, false, counted, false}, skips, s.name)
		assert.Equal(t, 2, f.moves[judge.DeletedInWalk], s.name)

		f.still = true
		for range 1 + sparedWalks {
			assert.Empty(t, skipped(t, f), s.name)
		}
	}
}

func TestEverySpecParses(t *testing.T) {
	w, err := New(1, Parts(), Styles())
	require.NoError(t, err)
	defer w.Close()
	require.NoError(t, w.UseStore(len(mirrorStyles()), nil))
}
