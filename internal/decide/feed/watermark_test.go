package feed

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

const counted = "page: {style: cursor, param: offset, next: .next}\n"

func TestTheWatermarkWaitsForAWalkThatFindsNoSkippedRow(t *testing.T) {
	r := newRig(t, timed+counted)
	for _, poll := range []struct {
		pages, sent string
		moved       bool
	}{
		{"a@-90 >1|d@-10", "+a +d", false},
		{"b@-80 >1|d@-10", "+b", false},
		{"c@-70 >1|d@-10", "+c", false},
		{"c@-70 >1|d@-10", "", true},
	} {
		r.pages(poll.pages)
		r.restart()
		assert.Equal(t, poll.sent, r.sent())
		assert.Equal(t, poll.moved, !r.Cursor.Watermark.IsZero(), poll.pages)
	}
}

func TestRowsThatKeepShiftingAreWarnedOf(t *testing.T) {
	r := newRig(t, timed+counted)
	for _, skipped := range strings.Fields("a b c d") {
		assert.Empty(t, r.pages(skipped+"@-90 >1|z@-10").Warnings)
	}
	assert.Equal(t, []string{shiftingWarning}, r.pages("e@-90 >1|z@-10").Warnings)
	assert.NotZero(t, r.Cursor.Watermark)
}

func TestOnceWarnsOnlyIfRowsCouldShift(t *testing.T) {
	for pages, want := range map[string][]string{"a >1|b": {shiftedWarning}, "a >x|b": nil, "a b": nil} {
		assert.Equal(t, want, newRig(t, list+counted+"once: true").pages(pages).Warnings, pages)
	}
}

func TestASkippedRowIsNewThoughItWasCreatedLongAgo(t *testing.T) {
	r := newRig(t, timed+counted+"created: .t\nchanges: [new]")
	r.pages("a@-90 >1|c@-70|b@-80 >1|c@-70")
	assert.Equal(t, "+a +c +b", r.sent())
}

func TestAResumePositionLagsWhenRowsAreSaidToShift(t *testing.T) {
	r := newRig(t, list+"page: {style: cursor, param: c, next: .next, resume: .resume, by_position: true}")
	r.pages("a >x|c ^r1")
	assert.Equal(t, home, r.request().URL)
	r.pages("b >x|c ^r2")
	assert.Equal(t, home+"?c=r1", r.request().URL)
	assert.Equal(t, "+a +c +b", r.sent())
}

func (r *rig) serveBehind(behind time.Duration, words string) StepResult {
	return r.answer(source.Response{Status: 200, Body: []byte(page(words)), Headers: map[string]string{"date": r.now.Add(-behind).Format(http.TimeFormat)}})
}

func TestTimesOfItemsAreComparedByTheServersClock(t *testing.T) {
	const behind = 10 * time.Minute
	r := newRig(t, timed+"created: .t\nsince: {param: s, overlap: 0s, max_age: 1m, format: '15:04 2006'}")
	r.serveBehind(behind, "tomorrow@1440")
	assert.Equal(t, noon.Add(-behind), r.Cursor.Watermark)
	assert.Equal(t, home+"?s=11%3A50%202026", r.request().URL)
	r.serveBehind(behind, "a@-10")
	assert.Equal(t, "+tomorrow +a", r.sent())

	r = newRig(t, timed+"start: now")
	r.now = r.now.Add(5 * time.Minute)
	r.serveBehind(behind, "before@-11 after@-7")
	assert.Equal(t, "+after", r.sent())

	r = newRig(t, timed)
	r.serveBehind(-behind, "tomorrow@1440")
	assert.Equal(t, noon, r.Cursor.Watermark, "a server that is ahead does not draw it past our own clock")
	assert.Equal(t, []string{slowClockWarning}, newRig(t, timed).serveBehind(48*time.Hour, "a@-1").Warnings)
}

func TestTheWatermarkFollowsAServersClockThatIsSetBack(t *testing.T) {
	r := newRig(t, timed)
	r.pages("a@0")
	r.serveBehind(10*time.Minute, "a@0")
	assert.Equal(t, noon.Add(time.Second-10*time.Minute), r.Cursor.Watermark)
}

func TestAWalkLongerThanTheLedgerIsReadAgainOnlyOnRequest(t *testing.T) {
	const small = timed + "dedup: {max_keys: 2}\nsince: {param: s}\n"
	r := newRig(t, small+counted)
	assert.Contains(t, r.pages("a@-9 b@-8 >2|c@-7").Warnings, tooLongWarning)
	assert.NotZero(t, r.Cursor.Watermark)

	r = newRig(t, small+"page: {style: cursor, param: c, next: .next, by_position: true}")
	r.pages("a@-9 b@-8 >2|c@-7")
	assert.Zero(t, r.Cursor.Watermark)
}

func TestWhatACompleteWalkMakesPending(t *testing.T) {
	ago := func(minutes time.Duration) time.Time { return noon.Add(-minutes * time.Minute) }
	var none time.Time
	for name, row := range map[string]struct {
		before                            watermark
		newest                            time.Time
		byPosition, skipped, stoppedAt304 bool
		pending, tentative                time.Time
	}{
		"its newest time":             {newest: ago(3), pending: ago(3)},
		"nothing earlier than before": {before: watermark{Pending: ago(1)}, newest: ago(3), pending: ago(1)},
		"nothing after its start":     {newest: ago(-60), pending: noon},
		"by the server's clock":       {before: watermark{ClockLag: 10 * time.Minute}, newest: ago(3), pending: ago(10)},
		"a clock that was set back":   {before: watermark{ClockLag: 10 * time.Minute, Pending: ago(1)}, pending: ago(10)},
		"a stop at a 304":             {newest: ago(3), stoppedAt304: true, pending: none},
		"a first read by position":    {newest: ago(3), byPosition: true, tentative: ago(3)},
		"a second read":               {before: watermark{Tentative: ago(9)}, newest: ago(3), byPosition: true, pending: ago(9), tentative: ago(3)},
		"one that finds skipped rows": {before: watermark{Tentative: ago(9)}, newest: ago(3), byPosition: true, skipped: true, tentative: ago(3)},
	} {
		m := row.before
		walk := Walk{StartedAt: noon, Newest: unixMilli(row.newest), ByPosition: row.byPosition, FoundSkipped: row.skipped, Loops: paging.LoopDetector{Pages: 2}}
		m.advance(new(parse(t, timed+counted)), walk, row.stoppedAt304)
		assert.Equal(t, []time.Time{none, row.pending, row.tentative}, []time.Time{m.Watermark, m.Pending, m.Tentative}, name)
		m.Commit()
		assert.Equal(t, row.pending, m.Watermark, name)
	}
}
