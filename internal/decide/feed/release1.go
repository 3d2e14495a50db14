package feed

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// StepAsRelease1 is Step for replaying what a worker of release 1 decided. It hides all that such a worker did not look at.
func (f *Feed) StepAsRelease1(w *spec.Watch, spend *meter.Meter, tally *Stats, x Exchange, now time.Time) (StepResult, error) {
	x.Attempt, f.Cursor.Walk.Loops.Release1 = x.Attempt.AsRelease1(), true
	defer func() { f.Cursor.Walk.Loops.Release1 = false }()
	if x.Page != nil {
		page := *x.Page
		page.DeadEnd, page.ByPosition, page.Date = false, false, time.Time{}
		page.Release, page.OtherKeys = 0, nil
		x.Page = &page
	}
	return f.Step(w, spend, tally, x, now)
}
