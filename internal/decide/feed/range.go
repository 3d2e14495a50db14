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

// Window is a walk's range of time, under since.window. Each window is a walk of its own, and a poll
// goes on until one reaches the present. It is zero for any other watch.
type Window struct {
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	Behind bool      `json:"behind,omitempty"` // it ends before the present
}

// nextRange returns the range of time that the next walk asks for. Since is zero until it is known, and is otherwise
// before until as the format shows them. Until goes by our own clock, because a stale Date must not hide what is new.
func (c *Cursor) nextRange(w *spec.Watch, now time.Time) (since, until time.Time, window Window) {
	since, until = c.since(w), now
	serverNow, began := now.Add(-c.ClockLag.Truncate(time.Second)), c.byServer(cmp.Or(c.BeganAt, now))
	windowed := w.Since.Window != 0
	if since.IsZero() && windowed && w.Start == spec.StartNow {
		since = lessOverlap(w, began)
	}
	if !since.IsZero() || windowed {
		since = times.Latest(since, farthestBack(w, serverNow))
	}
	if windowed && w.Start == spec.StartNow && w.Updated == "" && c.CompletedAt.IsZero() {
		until = times.Earliest(until, began) // only the range tells the items that were there at the start from later ones
	}
	if w.SendsUntil() && !since.IsZero() {
		since = times.Earliest(since, until.Add(-timetext.Resolution(w.Since.Format)))
	}
	if !windowed {
		return since, until, Window{}
	}
	until = times.Earliest(until, since.Add(w.Since.Window.Std()))
	return since, until, Window{Since: since, Until: until, Behind: until.Before(serverNow)}
}

// withRange returns the spec's URL as a position, with a range in its query or ready for its body.
func withRange(w *spec.Watch, since, until time.Time) paging.Position {
	p, s := paging.Position{URL: w.Address()}, w.Since
	if !w.SendsSince() {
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
