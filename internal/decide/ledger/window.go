package ledger

import "time"

// Sweep starts the window of each key that a walk over the whole feed did not find, and reports whether there was any.
func Sweep(l Ledger, now time.Time, unchanged func(page int, key uint64) bool) (gone bool, err error) {
	err = l.EditUnmarked(func(e *Entry) bool {
		if !e.Listed(unchanged) {
			e.StartWindow(now)
			e.Page, gone = min(e.Page, 0), true
		}
		return true
	})
	return gone, err
}

// StartWindow notes that no page lists the key, which may then be forgotten once dedup.window has passed.
func (e *Entry) StartWindow(now time.Time) { e.GoneAt = now.Add(time.Second - 1).Unix() }

// GoneBy reports whether the key's window had started by a Unix second.
func (e Entry) GoneBy(second int64) bool { return e.GoneAt != 0 && e.GoneAt <= second }
