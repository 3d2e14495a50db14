package world

import (
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// webhook sends every version of a feed's records, in any order and at least once.
type webhook struct {
	unsent, due []record
	sent        map[judge.Item]bool
}

// tick makes some versions due, and keeps some of those to be sent a second time.
func (w *webhook) tick(random *rand.Rand) {
	w.unsent = slices.DeleteFunc(w.unsent, func(r record) bool {
		if random.IntN(12) != 0 {
			return false
		}
		w.due = append(w.due, r)
		return random.IntN(3) != 0
	})
}

// Push passes the items that a feed's webhook has due, if any, to send. After an error they stay due. Calls must not overlap.
func (t *Target) Push(send func([]json.RawMessage) error) error {
	t.mu.Lock()
	due := slices.Clone(t.feed.webhook.due)
	t.mu.Unlock()
	if len(due) == 0 {
		return nil
	}
	items := make([]json.RawMessage, len(due))
	for i, r := range due {
		var err error
		if items[i], err = json.Marshal(r); err != nil {
			return err
		}
	}
	if err := send(items); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.feed.acknowledge(len(due))
	return nil
}

func (f *feed) acknowledge(count int) {
	w := &f.webhook
	for _, r := range w.due[:count] {
		if r.Revision < f.records[r.number].Revision {
			f.moves[judge.PushedLate]++
		}
		if w.sent[r.Item] {
			f.moves[judge.PushedAgain]++
		}
		w.sent[r.Item] = true
	}
	w.due = w.due[count:]
}
