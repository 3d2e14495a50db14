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
	random  *rand.Rand
	moves   judge.Tally
	records []record
	changes int64
	still   bool
	hidden  int // how many rows the end of the list lacks
	walks   walks
	webhook webhook
	// accepted has the IDs of the events that the watch's own webhook took.
	accepted map[string]bool
}

// setUpFeed gives the target a feed with a backlog, and returns the YAML fields that are specific to its spec.
func (t *Target) setUpFeed(n int, random *rand.Rand) string {
	t.feed = newFeed(styles()[n%Styles()], random, t.run.Moves)
	return t.setUpWatch(2000+random.IntN(2000), n%5 == 4)
}

func (t *Target) setUpWatch(everyMillis int, audit bool) string {
	t.run.Kind, t.run.Script, t.run.Pushed, t.run.SharedKey = spec.KindWatch, t.feed.name, t.feed.pushed, t.feed.sharedKey
	t.run.Endings = []string{judge.Ending(spec.Cancelled, spec.ReasonRequested)}
	t.run.Expanded, t.run.Received, t.release1 = t.feed.expanded, t.feed.received, t.feed.release1
	deliver := fmt.Sprintf("sink: %s, batch: 8", t.ID())
	if t.feed.received {
		deliver = fmt.Sprintf("webhook: %s%s%s, body: ., rejected: {sink: %[3]s}", t.origin, webhookPath, t.ID())
	}
	return fmt.Sprintf("items: .items\ndeliver: {%s}\npoll: {every: %dms, audit: %t}\nbudget: {requests: 100000}\ncost: 0.01\n%s",
		deliver, everyMillis, audit, t.feed.rules)
}

func newFeed(s style, random *rand.Rand, moves judge.Tally) *feed {
	f := &feed{style: s, random: random, moves: moves, webhook: webhook{sent: map[judge.Item]bool{}}, accepted: map[string]bool{}}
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

// Stir changes some of the feeds by adding records, adding late ones and editing. The quiet time in between lets shifts begin.
func (w *World) Stir() {
	w.eachWatch(func(t *Target) {
		if t.mirror == nil {
			t.feed.stir()
		}
	})
}

// Still stops the feeds from changing during walks, and the mirrors' lists from lying.
func (w *World) Still() { w.eachWatch(func(t *Target) { t.feed.still = true }) }

func (w *World) eachWatch(change func(*Target)) {
	for _, target := range w.Watches {
		target.mu.Lock()
		change(target)
		target.mu.Unlock()
	}
}

func (f *feed) stir() {
	f.webhook.tick(f.random)
	// Nothing is added before the first mid-walk deletion. A new row could undo that move, the only one to hide a row older than the overlap.
	if f.moves[judge.DeletedInWalk] == 0 || f.random.IntN(6) != 0 {
		return
	}
	for range 1 + f.random.IntN(8) {
		switch roll := f.random.IntN(4); {
		case roll == 0 && !f.editsHideRows(): // only moveRows may hide rows, since it leaves the next walks alone
			f.edit(&f.records[f.random.IntN(len(f.records))])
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

// edit changes a record, and reports false if it must not change. The record that is dated tomorrow must keep that date.
func (f *feed) edit(r *record) bool {
	if r.deleted || f.sharedKey != "" || r.Updated.After(f.now().Add(time.Hour)) {
		return false
	}
	f.touch(r, f.now())
	return true
}

// touch stamps a record to the millisecond, and uses the digits below that to make its time, and so its position, unique.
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
