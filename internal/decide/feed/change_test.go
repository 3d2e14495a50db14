package feed

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

const resized = home + "?limit=2"

func (r *rig) resize() {
	before := HashSpec(&r.spec)
	r.spec.URL = resized
	require.NoError(r.t, r.Adapt(before, &r.spec, AnyURL))
}

func TestOnlyTheURLMayChangeAndOnlyIfAsked(t *testing.T) {
	from, to, rekeyed := parse(t, list), parse(t, list), parse(t, list+"key: .name")
	to.URL, rekeyed.URL = resized, resized
	require.NoError(t, CheckChange(&from, &to, AnyURL))
	assert.Regexp(t, `^url: .*--keep-place.*--start-over ID.*--fresh`, CheckChange(&from, &to, SameURL))
	for _, rule := range []URLRule{SameURL, AnyURL} {
		err := CheckChange(&from, &rekeyed, rule)
		assert.Regexp(t, `^key: .*--start-over ID`, err)
		assert.NotContains(t, err.Error(), "--keep-place")
	}
}

func TestANewURLKeepsTheKeysTheEventsAndTheWatermark(t *testing.T) {
	r := newRig(t, timed+cursors+"since: {param: since}")
	r.pages("a@-9 b@-8")
	since := r.Cursor.Watermark
	r.answer(source.Response{Status: 200, Body: []byte(page("b@-8 c@-1 >1"))})
	r.resize()

	first := r.request()
	assert.Contains(t, first.URL, "limit=2")
	assert.Contains(t, first.URL, "since=")
	assert.NotContains(t, first.URL, "c=1", "the walk begins again")
	assert.Empty(t, first.Digest)
	assert.Equal(t, since, r.Cursor.Watermark)
	r.pages("b@-8 >x|c@-1 d@-5")
	assert.Equal(t, "+a +b +c +d", r.sent())
}

func TestANewURLIsNotSentTheValidatorsOfTheOld(t *testing.T) {
	r := newRig(t, list)
	r.serve(page("a"))
	r.Cursor.Cached[0].Validators, r.Cursor.Cached[0].PositionID = weburl.Validators{ETag: `"1"`}, 0 // as release 1 cached it
	require.NotZero(t, r.request().Validators)
	r.resize()
	assert.Zero(t, r.request().Validators)
}

func TestANewURLInMidWalkLosesNoItemAndDeletesNone(t *testing.T) {
	r := newRig(t, list+cursors+newest)
	r.pages("a")
	r.pages("d c >1")
	r.resize()
	r.pages("d >x|c >y|b >z|a")
	assert.ElementsMatch(t, []string{"+a", "+b", "+c", "+d"}, strings.Fields(r.sent()), "known rows must not end the walk above b")

	r = newRig(t, deletions)
	r.pages("a b c >1|d e f")
	r.take()
	r.pages("a b c >1")
	r.resize()
	for range 3 {
		r.pages("a b >x|c d >y|e f")
	}
	assert.Empty(t, r.sent())
	for range 2 {
		r.pages("a b >x|c d >y|e")
	}
	assert.Equal(t, "-f", r.sent())
}

func TestANewURLKeepsAResumeCursorButNotAResumeLink(t *testing.T) {
	r := newRig(t, list+resuming)
	r.pages("a ^7")
	r.resize()
	assert.Regexp(t, `limit=2&c=7$|c=7&limit=2$`, r.request().URL)

	r = newRig(t, list+"page: {style: url, next: .next, resume: .resume}")
	r.pages("a ^" + home + "?delta=7")
	require.Equal(t, home+"?delta=7", r.request().URL)
	r.resize()
	assert.Equal(t, resized, r.request().URL)
	r.pages("a b")
	assert.Equal(t, "+a +b", r.sent())
}
