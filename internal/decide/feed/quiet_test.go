package feed

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestWhichPollsAreQuiet(t *testing.T) {
	const (
		cursors = "page: {style: cursor, next: .next, param: c, by_position: false}\n"
		resumes = "page: {resume: .resume, param: r}\n"
	)
	for name, tc := range map[string]struct {
		fields, pages string
		quiet         bool // the last
	}{
		"the same items":            {"", "a b | a b", true},
		"the same in another order": {"", "a b | b a", true},
		"still empty":               {"", " | ", true},
		"an edit that is no change": {"", "a=1 | a=2", true},
		"an empty delta":            {resumes, "a ^1 | ^2", true},
		"a walk that stops early":   {cursors + "order: newest_first", "b >2 | a | b >2", true},
		"advice already given":      {"advice: {empty_polls: 1}", "a | a | a", true},
		"the first poll":            {"", "a", false},
		"a new item":                {"", "a | a b", false},
		"a new version":             {"version: .v", "a=1 | a=2", false},
		"an item that has gone":     {"", "a b | a", false},
		"a new item that is unsent": {"select: empty", "a | a b", false},
		"a delta":                   {resumes, "a ^1 | b ^2", false},
		"a page with more to come":  {cursors, "a >2 | b | a >2", true},
		"the end of a longer walk":  {cursors, "a >2 | b | a >2 | b", true},
		"a change on a later page":  {cursors, "a >2 | b | a >2 | b c", false},
		"the page after a change":   {cursors, "a >2 | b | a c >2 | b", false},
		"the page after a removal":  {cursors, "a c >2 | b | a >2 | b", false},
		"new advice":                {"advice: {empty_polls: 2}", "a | a | a", false},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.quiet, newRig(t, "items: .items\n"+tc.fields).pages(tc.pages).Quiet)
		})
	}
}

func TestWhichExchangesAreQuiet(t *testing.T) {
	unchanged := &Page{NotModified: true}
	for name, tc := range map[string]struct {
		attempt meter.Attempt
		page    *Page
		after   time.Duration
		quiet   bool
	}{
		"a 304":                    {meter.Attempt{Result: meter.Answered}, unchanged, 0, true},
		"a pause within the gap":   {meter.Attempt{Result: meter.Answered, Pause: time.Minute}, unchanged, 0, true},
		"a longer pause":           {meter.Attempt{Result: meter.Answered, Pause: time.Minute + 1}, unchanged, 0, false},
		"an error":                 {meter.Attempt{Result: meter.Failed}, nil, 0, false},
		"a restart":                {meter.Attempt{Result: meter.Answered}, &Page{Restart: RestartWalk}, 0, false},
		"a stretch left uncovered": {meter.Attempt{Result: meter.Answered}, unchanged, 2 * time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "items: .items\nupdated: .t\nsince: {param: since, max_age: 1h}")
			r.answer(source.Response{Status: 200, Body: []byte(page("a@-1"))})
			r.now = r.now.Add(tc.after)
			shift := Feed{Cursor: r.Cursor}
			step, err := shift.Step(&r.spec, &r.spend, &r.stats, Exchange{Request: r.request(), Attempt: tc.attempt, Page: tc.page}, r.now)
			require.NoError(t, err)
			assert.Equal(t, tc.quiet, step.Quiet)
		})
	}
}
