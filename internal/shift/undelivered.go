package shift

import (
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// declineUndelivered looks into the places that lapsed unused. Temporal counts a shift as started once it has answered
// a poll with it, and if that answer was lost on the way, nothing else would tell the run.
func (h *Host) declineUndelivered(r *roster, within time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	for _, id := range r.takeLapsed() {
		pending, err := pendingShift(ctx, h.temporal, h.namespace, r.id, id)
		if pending != nil && !r.lists(id) { // a shift that had begun here would still have its place
			pending.Result = wire.ShiftResult{Declined: true}
			err = h.temporal.CompleteActivityByIDWithOptions(ctx, *pending)
		}
		if err != nil && !isOver(err) {
			r.keepLapsed(id)
		}
	}
}

// takeLapsed returns the runs whose places have lapsed unused. A closed roster goes on returning
// them, because a worker that is stopping may lose a shift until its last poll is over.
func (r *roster) takeLapsed() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	ids := r.lapsed
	if r.open.Err() == nil {
		r.lapsed = nil
	}
	return ids
}

func (r *roster) keepLapsed(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() == nil {
		r.lapsed = append(r.lapsed, id)
	}
}

func (r *roster) lists(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.runs[id] != nil
}
