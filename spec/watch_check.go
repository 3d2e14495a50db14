package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
)

// maxKeys is low enough that a full ledger, a full inbox and the spec together fit one of Temporal's 2 MiB payloads.
const maxKeys = 30000

// Validate returns an error that names the first field at fault.
func (w Watch) Validate() error {
	w.Checkpoint = ""
	return cmp.Or(w.check(), checkSize(w))
}

func (w Watch) check() error {
	written, err := w.WithPreset()
	if err != nil {
		return err
	}
	w = written.WithDefaults()
	_, startIsTime := timetext.Parse(w.Start, time.UTC)
	return cmp.Or(
		w.checkEndpoint(KindWatch),
		w.checkFit(),
		w.checkMeta(),
		document.OneOf("format", w.Format, FormatJSON, FormatText, FormatFeed, FormatNDJSON, FormatCSV, FormatXML),
		expression("items", w.Items),
		expression("key", w.Key),
		expression("updated", w.Updated),
		expression("version", w.Version),
		expression("created", w.Created),
		w.checkExpand(),
		w.checkChanges(),
		w.checkStore(),
		w.checkSince(written.Since),
		require(w.Items != "" || written.Page == Page{}, "page", "needs items, the expression that gives a page's array"),
		w.Page.check(w.Body),
		require(w.Since.Param == "" || w.Since.Param != w.Page.Param, "page.param", "is the same as since.param"),
		document.OneOf("order", w.Order, OrderNewestFirst),
		require(w.Start == StartBeginning || w.Start == StartNow || startIsTime, "start", "%q is not beginning, now, or a time such as 2026-01-31T09:00:00Z", w.Start),
		require(!startIsTime || w.Updated != "" || w.Since.Window != 0, "start", "as a time needs updated, the expression that gives an item's time"),
		notNegative("dedup.window", w.Dedup.Window),
		require(w.Dedup.MaxKeys > 0 && (w.Store || w.Dedup.MaxKeys <= maxKeys), "dedup.max_keys",
			"must be from 1 to the limit of %d; for a longer feed set store: true, or else since, page.resume or order", maxKeys),
		w.Deliver.check(),
		w.Wake.check(),
		require(w.Wake == Wake{} || w.Deliver == Deliver{}, "wake", "is for the inbox, which deliver empties; set one of them"),
		notNegative("unhealthy.failing_for", w.Unhealthy.FailingFor),
		notNegative("unhealthy.silent_for", w.Unhealthy.SilentFor),
		notNegative("advice.empty_polls", w.Advice.EmptyPolls),
		notNegative("advice.items", w.Advice.Items),
	)
}

func (w Watch) checkChanges() error {
	for _, change := range w.Changes {
		if err := document.OneOf("changes", cmp.Or(change, " "), ChangeNew, ChangeUpdated, ChangeDeleted); err != nil {
			return err
		}
	}
	return cmp.Or(
		require(len(w.Changes) > 0, "changes", "is empty, so nothing would be sent"),
		require(slices.Contains(w.Changes, ChangeNew) || !slices.Contains(w.Changes, ChangeUpdated) || w.Version != "" || w.Created != "",
			"changes", "has updated without new, which needs version, updated or created"),
	)
}

func (w Watch) checkStore() error {
	err := cmp.Or(notNegative("retain", w.Retain), require(w.Store || w.Retain == 0, "retain", "needs store: true; a watch that has had a store can leave it only with --fresh"))
	if !slices.Contains(w.Changes, ChangeDeleted) {
		return cmp.Or(err, require(w.Deletions == Deletions{}, "deletions", "needs deleted among changes"))
	}
	const partial = "has deleted, which needs the whole list in each walk; remove %s"
	return cmp.Or(
		err,
		require(w.Store, "changes", "has deleted, which needs store: true"),
		require(w.Items != "", "changes", "has deleted, which needs items, the expression that gives a page's array"),
		require(!w.SendsSince(), "changes", partial, "since"),
		require(w.Page.Resume == "", "changes", partial, "page.resume"),
		require(w.Order == "", "changes", partial, "order"),
		require(w.Deletions.AtMost > 0 && w.Deletions.AtMost <= 1, "deletions.at_most", "must be a fraction above 0 and at most 1, but is %v", w.Deletions.AtMost),
	)
}

// SendsSince reports whether the watch asks only for what has changed since its watermark.
func (w Watch) SendsSince() bool { return w.Since.Param != "" || jq.Uses(w.Body, jq.Since) }

// SendsUntil reports whether the watch's requests also name the end of their range of time.
func (w Watch) SendsUntil() bool {
	return w.Since.UntilParam != "" || strings.Contains(w.Since.Template, "{until}") || jq.Uses(w.Body, jq.Until)
}

// checkSince expects w to have its defaults, and s to be as written.
func (w Watch) checkSince(s Since) error {
	_, badZone := timetext.Zone(s.Zone)
	err := cmp.Or(
		require(s.Param != "" || s.Template == "", "since.param", "is required: name the query parameter"),
		require(w.SendsSince() || s.MaxAge == 0 && s.Window == 0 && !w.SendsUntil() && s.Format == "", "since.param", "is required: name the query parameter, or use $since in body"),
		require(!w.SendsSince() || w.Updated != "" || s.Window != 0, "since", "needs updated, the expression that gives an item's time"),
		require(s.Format == "" || timetext.IsFormat(s.Format), "since.format", "%q is not rfc3339, unix, unix_ms, or a Go layout such as 2006-01-02 15:04:05", s.Format),
		require(badZone == nil, "since.zone", "%v", badZone),
		require(s.Overlap == nil || *s.Overlap >= 0, "since.overlap", "must not be negative"),
		require(s.Template == "" || strings.Contains(s.Template, "{since}"), "since.template", "must contain {since}, where the time goes"),
		require(s.UntilParam == "" || s.UntilParam != s.Param && s.UntilParam != w.Page.Param, "since.until_param", "is the same as since.param or page.param"),
		notNegative("since.max_age", s.MaxAge),
	)
	if err != nil || s.Window == 0 {
		return err
	}
	step := timetext.Resolution(w.Since.Format)
	return cmp.Or(
		require(w.SendsUntil(), "since.window", "needs the end of the range to be sent: set since.until_param, or use $until in body"),
		require(s.Window.Std()%step == 0, "since.window", "must be a multiple of %s, as since.format shows nothing finer", Duration(step)),
		require(s.Window > *w.Since.Overlap, "since.window", "must be longer than since.overlap, which is %s", *w.Since.Overlap),
		require(w.Start != StartBeginning || s.MaxAge != 0, "since.window", "needs a place to begin: set start to now or a time, or set since.max_age"),
		require(w.Page.Resume == "", "since.window", "cannot go with page.resume, which says where a poll starts"),
	)
}
