package world

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	backlog = 45
	// A late record is stamped this much before it appears, which the specs' overlap covers.
	lateness = 8 * time.Second
)

type record struct {
	judge.Item
	Updated time.Time `json:"updated"`
	number  int64     // in order of creation
	change  int64     // in order of the last change
	deleted bool
}

type feed struct {
	style
	dice    *rand.Rand
	moves   judge.Tally
	records []record
	changes int64
	still   bool
	walks   walks
	webhook webhook
}

// castFeed gives the target its backlog, and returns the spec's own fields.
func (t *Target) castFeed(n int, dice *rand.Rand) string {
	t.feed = newFeed(styles()[n%Styles()], dice, t.run.Moves)
	t.run.Kind, t.run.Script, t.run.Pushed, t.run.SharedKey = spec.KindWatch, t.feed.name, t.feed.pushed, t.feed.sharedKey
	t.run.Endings = []string{judge.Ending(spec.Cancelled, spec.ReasonRequested)}
	return fmt.Sprintf("items: .items\ndeliver: {sink: %s, batch: 8}\npoll: {every: %dms, audit: %t}\nbudget: {requests: 100000}\ncost: 0.01\n%s",
		t.ID(), 2000+dice.IntN(2000), n%5 == 4, t.feed.rules)
}

func newFeed(s style, dice *rand.Rand, moves judge.Tally) *feed {
	f := &feed{style: s, dice: dice, moves: moves, webhook: webhook{sent: map[judge.Item]bool{}}}
	for n := range backlog {
		at := f.now().Add(time.Duration(n-backlog) * time.Minute)
		f.add(at)
		if f.pushed { // so that a late push can name a record that no poll will list again
			f.touch(&f.records[n], at.Add(time.Second))
		}
	}
	if f.behind > 0 {
		f.add(f.now().Add(24 * time.Hour))
	}
	if f.sharedKey != "" {
		f.records[2].Key, f.records[3].Key = f.sharedKey, f.sharedKey
	}
	return f
}

// now reads the feed's own clock.
func (f *feed) now() time.Time { return time.Now().Add(-f.behind) }

// Stir changes some of the feeds: new records, late ones and edits. The quiet between lets shifts begin.
func (w *World) Stir() { w.eachFeed((*feed).stir) }

// Still keeps walks from changing the feeds any more.
func (w *World) Still() { w.eachFeed(func(f *feed) { f.still = true }) }

func (w *World) eachFeed(change func(*feed)) {
	for _, target := range w.Watches {
		target.mu.Lock()
		change(target.feed)
		target.mu.Unlock()
	}
}

func (f *feed) stir() {
	f.webhook.tick(f.dice)
	// A row added during the first walk could undo its shift, the only one that hides a row older than the overlap.
	if f.moves[judge.DeletedInWalk] == 0 || f.dice.IntN(6) != 0 {
		return
	}
	for range 1 + f.dice.IntN(8) {
		switch roll := f.dice.IntN(4); {
		case roll == 0 && !f.editsHideRows(): // only shift may hide rows, as it spares the next walks
			f.edit(&f.records[f.dice.IntN(len(f.records))])
		case roll == 1:
			f.add(f.now().Add(-lateness))
		default:
			f.add(f.now())
		}
	}
}

func (f *feed) add(at time.Time) {
	number := len(f.records)
	f.records = append(f.records, record{Item: judge.Item{Key: fmt.Sprint("r", number)}, number: int64(number)})
	f.touch(&f.records[number], at)
}

// edit reports whether the record was one that can change. The one dated tomorrow must stay so.
func (f *feed) edit(r *record) bool {
	if r.deleted || f.sharedKey != "" || r.Updated.After(f.now().Add(time.Hour)) {
		return false
	}
	f.touch(r, f.now())
	return true
}

// touch stamps a record to the millisecond. The digits below that make its time, and so its position, unique.
func (f *feed) touch(r *record, at time.Time) {
	f.changes++
	r.Revision++
	r.change, r.Updated = f.changes, at.Truncate(time.Millisecond).Add(time.Duration(f.changes)).UTC()
	if f.pushed {
		f.webhook.unsent = append(f.webhook.unsent, *r)
	}
}

func (f *feed) revisions() (revisions map[string]int, deleted []string) {
	revisions = map[string]int{}
	for _, r := range f.records {
		if revisions[r.Key] = r.Revision; r.deleted {
			deleted = append(deleted, r.Key)
		}
	}
	return revisions, deleted
}
