package world

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// A turn is what a mirror's list does during one walk: one of these, or a lie.
const (
	calm  = "calm"
	churn = "churn"
)

const (
	// A short answer lacks too few rows for deletions.at_most to hold their deletions back.
	shortBy = 6
	// A failing page fails as often as the specs try a request, so that the poll fails.
	pageFailures = 4
)

// Lies lists the ways in which a mirror's list misleads, by the names that they are counted under.
func Lies() []string {
	return []string{judge.ShortAnswer, judge.EmptiedList, judge.NoContent, judge.NullList, judge.FailingPage}
}

// turnsOf returns a lie as it is told: so often that a watch which took it for the truth would delete rows.
func turnsOf(lie string) []string {
	if lie == judge.ShortAnswer { // two in a row would be a deletion
		return []string{lie, calm, lie}
	}
	return []string{lie, lie, lie}
}

type mirrorStyle struct {
	style
	atMost      float64
	toEmptyPage bool // the watch counts the rows itself, and stops only at an empty page
}

func mirrorStyles() []mirrorStyle {
	of := func(name, rules, param string, counts unit) style {
		return style{name: "mirror, " + name, rules: rules, pageSize: 16, position: byNumber, param: param, counts: counts}
	}
	return []mirrorStyle{
		{of("keyset Link", updated, "after", keyset), 0.5, false},
		{of("offset", updated+offset, "offset", rows), 0.5, true},
		{of("keyset cursor, no guard", "version: .revision\n"+after, "after", keyset), 1, false},
		{of("number in URL", "version: .revision\n"+nextURL, "page", pages), 0.5, false},
		{of("offset in Link", updated, "offset", rows), 0.5, false},
	}
}

// mirror is a feed whose watch sends deletions. It advances with each walk, not with the clock, so that no outage lets
// enough deletions gather to trip deletions.at_most.
type mirror struct {
	*feed
	toEmptyPage bool
	turns       []string     // the present one, and those to come
	lies        int          // picks the next lie
	voidsFirst  bool         // a 204 or a null list takes the place of the first page, and not of the last
	failures    int          // in this walk
	written     func() int64 // the size of the sink
	pages       []judge.Page
}

// setUpMirror gives the target a list to mirror, and returns the YAML fields that are specific to its spec.
func (t *Target) setUpMirror(n int, random *rand.Rand, written func() int64) string {
	s := mirrorStyles()[n%len(mirrorStyles())]
	t.feed = newFeed(s.style, random, t.run.Moves)
	t.mirror = &mirror{feed: t.feed, toEmptyPage: s.toEmptyPage, turns: []string{calm, calm}, lies: n, written: written}
	t.run.Mirror = &judge.Mirror{AtMost: s.atMost}
	return fmt.Sprintf("store: true\nchanges: [new, updated, deleted]\ndeletions: {at_most: %v}\n%s", s.atMost, t.setUpWatch(1000+random.IntN(500), n%4 == 3))
}

// nextTurn begins a walk. Between lies the list changes, and then rests so that deletions fall due and shifts begin.
func (m *mirror) nextTurn() {
	if m.turns = m.turns[1:]; len(m.turns) == 0 {
		lie := Lies()[m.lies%len(Lies())]
		m.turns = slices.Concat([]string{churn}, turnsOf(lie), []string{churn, churn}, slices.Repeat([]string{calm}, 1+m.random.IntN(4)))
		m.lies, m.voidsFirst = m.lies+1, m.random.IntN(3) == 0
	}
	if m.still {
		m.turns = []string{calm}
	}
	m.failures, m.walks.spared, m.hidden = 0, math.MaxInt, 0
	switch turn := m.turns[0]; turn {
	case churn:
		m.churn()
	case judge.ShortAnswer:
		m.hidden = shortBy
		m.moves[turn]++
	case judge.EmptiedList:
		m.hidden = len(m.records)
		m.moves[turn]++
	}
}

// churn puts some deleted rows back, half of them unchanged, and deletes, edits and adds others. More move during the walk.
func (m *mirror) churn() {
	m.walks.spared = 0
	var listed []*record
	for n := range m.records {
		switch r := &m.records[n]; {
		case !r.deleted:
			listed = append(listed, r)
		case m.random.IntN(3) == 0:
			r.deleted = false
			m.moves[judge.PutBack]++
			if m.random.IntN(2) == 0 {
				m.edit(r)
			}
		}
	}
	m.edit(listed[m.random.IntN(len(listed))])
	for range 2 {
		listed[m.random.IntN(len(listed))].deleted = true
	}
	for range backlog - len(listed) {
		m.add(m.now())
	}
}

// answer fills in a reply with a page or a lie, and records what it said.
func (m *mirror) answer(r *reply, asked url.URL, request judge.Request) {
	position := asked.Query().Get(m.param)
	if m.counts == rows && position == "0" {
		position = ""
	}
	if position == "" {
		m.nextTurn()
	}
	p, _ := m.list(asked)
	told := judge.Page{At: request.At, Worker: request.Worker, Held: request.Held, Written: m.written(), Position: position, Partial: m.hidden > 0}
	last := p.Next == ""
	switch turn := m.turns[0]; {
	case turn == judge.FailingPage && last && m.failures < pageFailures:
		m.failures++
		m.moves[turn]++
		r.status, r.body = http.StatusBadGateway, page{Items: []record{}}
		return
	case (turn == judge.NoContent || turn == judge.NullList) && (last || m.voidsFirst):
		m.moves[turn]++
		p, told.Void = page{}, true
		if turn == judge.NoContent {
			r.status = http.StatusNoContent
		}
	}
	r.body, r.next, told.Next = p, p.Next, p.Cursor
	if m.toEmptyPage && len(p.Items) > 0 {
		skipped, _ := strconv.Atoi(position) // 0 if absent
		told.Next = strconv.Itoa(skipped + len(p.Items))
	}
	for _, row := range p.Items {
		told.Items = append(told.Items, row.Item)
	}
	m.pages = append(m.pages, told)
}
