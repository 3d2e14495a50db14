package feed

import (
	"cmp"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// SendsSince reports whether a watch asks only for what has changed since its watermark.
func SendsSince(w *spec.Watch) bool { return w.Since.Param != "" || jq.Uses(w.Body, jq.Since) }

// Window is a walk's range of time, under since.window. Each window is a walk of its own, and a poll
// goes on until one reaches the present. It is zero for any other watch.
type Window struct {
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	Behind bool      `json:"behind,omitempty"` // it ends before the present
}

// nextRange returns the range of time that the next walk asks for, by the server's clock. Since is zero until it is known.
func (c *Cursor) nextRange(w *spec.Watch, now time.Time) (since, until time.Time, window Window) {
	until = now.Add(-c.ClockLag.Truncate(time.Second))
	if since = c.since(w); w.Since.Window == 0 {
		if !since.IsZero() {
			since = times.Latest(since, farthestBack(w, until))
		}
		return since, until, Window{}
	}
	if since.IsZero() && w.Start == spec.StartNow {
		since = lessOverlap(w, times.Earliest(c.byServer(cmp.Or(c.BeganAt, now)), until))
	}
	since = times.Earliest(times.Latest(since, farthestBack(w, until)), until)
	if end := since.Add(w.Since.Window.Std()); end.Before(until) {
		return since, end, Window{Since: since, Until: end, Behind: true}
	}
	return since, until, Window{Since: since, Until: until}
}

// withRange returns the spec's URL as a position, with a range in its query or ready for its body.
func withRange(w *spec.Watch, since, until time.Time) paging.Position {
	p, s := paging.Position{URL: w.URL}, w.Since
	if !SendsSince(w) {
		return p
	}
	zone, _ := timetext.Zone(s.Zone) // the spec is valid
	from, to := timetext.Format(since.In(zone), s.Format), timetext.Format(until.In(zone), s.Format)
	if s.Param != "" && !since.IsZero() {
		p.URL = weburl.SetParam(p.URL, s.Param, strings.NewReplacer("{since}", from, "{until}", to).Replace(cmp.Or(s.Template, "{since}")))
	}
	if s.UntilParam != "" {
		p.URL = weburl.SetParam(p.URL, s.UntilParam, to)
	}
	if jq.Uses(w.Body, jq.Since) && !since.IsZero() {
		p.Since = from
	}
	if jq.Uses(w.Body, jq.Until) {
		p.Until = to
	}
	return p
}

func farthestBack(w *spec.Watch, now time.Time) time.Time {
	if w.Since.MaxAge == 0 {
		return time.Time{}
	}
	return now.Add(-w.Since.MaxAge.Std())
}
