package world

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// walk reads a list as a watch does, and returns its keys and whether a 204 or a null list ended it.
func walk(m *mirror) (keys map[string]bool, void bool) {
	keys = map[string]bool{}
	for asked := (url.URL{}); ; {
		var r reply
		if m.answer(&r, asked, judge.Request{}); r.status == http.StatusBadGateway {
			continue
		}
		told := m.pages[len(m.pages)-1]
		for _, item := range told.Items {
			keys[item.Key] = true
		}
		if told.Next == "" {
			return keys, told.Void
		}
		asked.RawQuery = url.Values{m.param: {told.Next}}.Encode()
	}
}

func TestAMirrorsListTellsEveryLieUntilItIsStill(t *testing.T) {
	for n, s := range mirrorStyles() {
		target := &Target{run: judge.Run{Moves: judge.Tally{}}}
		target.setUpMirror(n, rand.New(rand.NewPCG(1, 1)), func() int64 { return 0 })
		for range 60 {
			walk(target.mirror)
		}
		for _, move := range append(Lies(), judge.PutBack, judge.DeletedInWalk) {
			assert.Positive(t, target.run.Moves[move], "%s: %s", s.name, move)
		}

		target.feed.still = true
		keys, void := walk(target.mirror)
		require.False(t, void, s.name)
		for _, r := range target.feed.records {
			assert.Equal(t, !r.deleted, keys[r.Key], "%s: %s", s.name, r.Key)
		}
	}
}
