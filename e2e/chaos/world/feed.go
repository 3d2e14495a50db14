package world

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	backlog = 45
	// A late record is stamped this much before it appears, which the specs' overlap covers.
	lateness = 8 * time.Second
	since    = "since: {param: since, overlap: 10s}\n"
	updated  = "updated: .updated\n"
)

type record struct {
	judge.Item
	Updated time.Time `json:"updated"`
	number  int64     // in order of creation
	change  int64     // in order of the last change
}

// style is one kind of feed. Records are listed by position.
type style struct {
	rules    string
	pageSize int
	position func(record) int64
}

func styles() []style {
	byNumber := func(r record) int64 { return r.number }
	byTime := func(r record) int64 { return r.Updated.UnixNano() }
	return []style{
		{updated + since, 10, byTime},
		{updated + since + "page: {style: cursor, param: after, next: .cursor}", 10, byNumber},
		{updated + "order: newest_first", 10, func(r record) int64 { return -byTime(r) }},
		{updated + "page: {style: offset, param: offset}", 40, byNumber},
		{"page: {style: cursor, param: after, next: .cursor, resume: .last}", 10, func(r record) int64 { return r.change }},
		{"version: .revision\npage: {style: number, param: page}", 40, byNumber},
		{updated + since + "order: newest_first\npage: {style: url, next: .next}", 10, func(r record) int64 { return -byTime(r) }},
	}
}

// Styles is how many watches it takes to have one of each kind.
func Styles() int { return len(styles()) }

type feed struct {
	style
	dice    *rand.Rand
	records []record
	changes int64
}

// castFeed gives the target its backlog, and returns the spec's own fields.
func (t *Target) castFeed(n int, dice *rand.Rand) string {
	t.feed = &feed{style: styles()[n%Styles()], dice: dice}
	for age := backlog; age > 0; age-- {
		t.feed.add(time.Now().Add(-time.Duration(age) * time.Minute))
	}
	t.run.Kind = spec.KindWatch
	t.run.Endings = []string{judge.Ending(spec.Cancelled, spec.ReasonRequested)}
	return fmt.Sprintf("items: .items\ndeliver: {sink: %s, batch: 8}\npoll: {every: %dms, audit: %t}\nbudget: {requests: 100000}\ncost: 0.01\n%s",
		t.ID(), 2000+dice.IntN(2000), n%5 == 4, t.feed.rules)
}

// Stir changes some of the feeds: new records, late ones and edits. The quiet between lets shifts begin.
func (w *World) Stir() {
	for _, target := range w.Watches {
		target.mu.Lock()
		target.feed.stir()
		target.mu.Unlock()
	}
}

func (f *feed) stir() {
	if f.dice.IntN(6) != 0 {
		return
	}
	for range 1 + f.dice.IntN(8) {
		switch f.dice.IntN(4) {
		case 0:
			f.touch(&f.records[f.dice.IntN(len(f.records))], time.Now())
		case 1:
			f.add(time.Now().Add(-lateness))
		default:
			f.add(time.Now())
		}
	}
}

func (f *feed) add(at time.Time) {
	number := len(f.records)
	f.records = append(f.records, record{Item: judge.Item{Key: fmt.Sprint("r", number)}, number: int64(number)})
	f.touch(&f.records[number], at)
}

// touch stamps a record to the millisecond. The digits below that make its time, and so its position, unique.
func (f *feed) touch(r *record, at time.Time) {
	f.changes++
	r.Revision++
	r.change, r.Updated = f.changes, at.Truncate(time.Millisecond).Add(time.Duration(f.changes)).UTC()
}

func (f *feed) revisions() map[string]int {
	revisions := map[string]int{}
	for _, r := range f.records {
		revisions[r.Key] = r.Revision
	}
	return revisions
}

type page struct {
	Items  []record `json:"items"`
	Last   string   `json:"last,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
	Next   string   `json:"next,omitempty"`
}

// list answers in every style at once, and returns the next page's URL too.
func (f *feed) list(asked url.URL) (page, string) {
	query := asked.Query()
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(query.Get(name), 10, 64) // 0 if absent
		return n
	}
	from, _ := time.Parse(time.RFC3339, query.Get("since"))
	rows := slices.DeleteFunc(slices.Clone(f.records), func(r record) bool {
		return r.Updated.Before(from) || query.Has("after") && f.position(r) <= number("after")
	})
	slices.SortFunc(rows, func(a, b record) int { return cmp.Compare(f.position(a), f.position(b)) })
	rows = rows[min(int(number("offset"))+max(int(number("page"))-1, 0)*f.pageSize, len(rows)):]

	p := page{Items: rows[:min(f.pageSize, len(rows))]}
	if len(p.Items) > 0 {
		p.Last = strconv.FormatInt(f.position(p.Items[len(p.Items)-1]), 10)
	}
	if len(rows) > f.pageSize {
		query.Set("after", p.Last)
		asked.RawQuery = query.Encode()
		p.Cursor, p.Next = p.Last, asked.String()
	}
	return p, p.Next
}
