package feed

import (
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Round is the items that one activity may fetch. It is stored in history.
type Round struct {
	Listed     inbox.Batch         `json:"listed"`
	Done       []int64             `json:"done,omitempty"` // the numbers of those that are fetched already
	AheadBytes int                 `json:"ahead_bytes,omitempty"`
	Missing    map[int64]time.Time `json:"missing,omitempty"`
	Largest    int                 `json:"largest,omitempty"`
	Selected   []Span              `json:"selected,omitempty"`
}

// Round returns the next items to fetch. There must be some.
func (e *Expansion) Round() (round Round, err error) {
	round.Missing, round.Largest, round.Selected = e.Missing, e.Largest, e.Selected
	round.Listed, err = e.Listed.Next(roundItems)
	for _, done := range e.Ahead {
		round.Done, round.AheadBytes = append(round.Done, done.Number), round.AheadBytes+len(done.Record)
	}
	return round, err
}

// Left returns how many requests the round needs at most.
func (r Round) Left() int { return r.Listed.Count - len(r.Done) }

// Fetched is the result of a round. It is stored in history.
type Fetched struct {
	Items   []Expanded `json:"items,omitempty"`
	Missing []int64    `json:"missing,omitempty"` // the numbers of those that are not found yet
	// Others counts the requests besides the one whose attempt the reply has.
	Others int `json:"others,omitempty"`
}

// Concurrency returns how many items to fetch at once. Without a store that is fewer while they are large, or Fit would waste requests.
func (r Round) Concurrency(w *spec.Watch) int {
	if w.Store {
		return max(w.Expand.Concurrency, 1)
	}
	return max(min(w.Expand.Concurrency, (maxRoundBytes-maxListedBytes)/max(r.Largest, 1)), 1)
}

// IsLarge reports whether so many bytes of results leave no room to ask for more.
func (r Round) IsLarge(w *spec.Watch, bytes int) bool {
	return !w.Store && r.AheadBytes+bytes > maxListedBytes
}

// Fit returns the results that history has room for, which always include the first item's. The others are fetched again.
func (r Round) Fit(w *spec.Watch, results []Expanded) (kept []Expanded) {
	slices.SortFunc(results, func(a, b Expanded) int { return int(a.Number - b.Number) })
	next, total, ahead := r.Listed.First, r.AheadBytes, r.AheadBytes
	for _, result := range results {
		for slices.Contains(r.Done, next) {
			next++
		}
		size, inOrder := len(result.Record), result.Number == next
		if !w.Store && (total+size > maxRoundBytes || !inOrder && ahead+size > maxListedBytes) {
			continue
		}
		if kept, total = append(kept, result), total+size; inOrder {
			next++
		} else {
			ahead += size
		}
	}
	return kept
}
