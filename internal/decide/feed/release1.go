package feed

import (
	"cmp"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/spec"
)

// StepAsRelease1 is Step for replaying what a worker of release 1 decided. It hides the fields that such a worker did not know.
func (f *Feed) StepAsRelease1(w *spec.Watch, spend *meter.Meter, stats *Stats, x Exchange, now time.Time) (StepResult, error) {
	x.Attempt, f.Cursor.Walk.Loops.Release1 = x.Attempt.AsRelease1(), true
	defer func() { f.Cursor.Walk.Loops.Release1 = false }()
	if x.Page != nil {
		page := *x.Page
		page.DeadEnd, page.ByPosition, page.Date = false, false, time.Time{}
		page.Release, page.OtherKeys = 0, nil
		x.Page = &page
	}
	return f.Step(w, spend, stats, x, now)
}

// formerIdentity returns the identity that release 1 computed for an item, or nil if that is the current one.
func (r *itemReader) formerIdentity(raw any, current identity) *identity {
	r = r.silent()
	key, keyErr := r.key(raw)
	updated, updatedErr := r.text("updated", r.spec.Updated, raw)
	version, versionErr := r.version(raw, r.formerTime(updated))
	former := identity{key: xxhash.Sum64String(key), version: version}
	if cmp.Or(keyErr, updatedErr, versionErr) != nil || former == current {
		return nil
	}
	return &former
}

// formerTime reads a time as release 1 did.
func (r *itemReader) formerTime(text string) time.Time {
	at, ok := timetext.Parse(text, r.zone)
	if !ok {
		at, _ = time.ParseInLocation(r.spec.Since.Format, text, r.zone)
	}
	return at
}
