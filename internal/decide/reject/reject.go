// Package reject finds the event that a target rejects, and decides when to set it aside.
package reject

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

// OutageAt is how many events rejected in a row show that the fault is the target's. The last of them is not set aside.
const OutageAt = 10

// Offer is the first event that a target did not take. It is stored in history.
type Offer struct {
	Event string `json:"event"`
	Key   string `json:"key"`
	// Rejected is how many events, from this one on, the target rejected together. It is 0 after an outage.
	Rejected int `json:"rejected,omitempty"`
}

// Number returns the event's number.
func (o Offer) Number() int64 {
	_, number, _ := inbox.ParseID(o.Event)
	return number
}

// State is what a watch knows of its target's rejections. It is carried across continue-as-new.
type State struct {
	Last  Offer `json:"last,omitzero"`
	Count int   `json:"count,omitempty"` // how often that event was rejected on its own
	// Batches have at most Size events until the event with the number Through has gone.
	Size    int   `json:"size,omitempty"`
	Through int64 `json:"through,omitempty"`
}

// Note records a refusal. After a rejected batch, the next is half as large.
func (s *State) Note(offer Offer) {
	if offer.Event != s.Last.Event {
		s.Count = 0
	}
	if s.Last = offer; offer.Rejected > 0 {
		s.Size, s.Through = max(offer.Rejected/2, 1), offer.Number()+int64(offer.Rejected)-1
	}
	if offer.Rejected == 1 {
		s.Count++
	}
}

// Limit returns how many events may follow the one numbered acked in a batch, or 0 if no rejection limits that.
func (s *State) Limit(acked int64) int { return min(s.Size, int(max(s.Through-acked, 0))) }

// Outage reports whether the last refusal was one rejection too many, after inRow events were set aside.
func (s *State) Outage(inRow int) bool { return s.Last.Rejected == 1 && inRow+1 >= OutageAt }

// Due reports whether the event that was last refused is to be set aside now.
func (s *State) Due(rule spec.Rejected, inRow int) bool {
	return rule.Sink != "" && s.Last.Rejected == 1 && s.Count >= rule.After && !s.Outage(inRow)
}
