package feed

import (
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// An index of this size and the page's items, both in base64, together fit one of Temporal's 2 MiB payloads.
const maxIndexBytes = 896 << 10

// Read applies a watch's rules to a response. The page is nil unless the attempt was answered.
func Read(w *spec.Watch, request Task, raw source.Response, now time.Time) (meter.Attempt, *Page) {
	r := response.NewReader(raw, w.Format).WithSeparator(w.Separator)
	defer r.Close()
	route := paging.RouteOf(&w.Endpoint, w.Page, request.Position)

	var page *Page
	var err error
	switch rule := r.Rule(spec.KindWatch, &w.Endpoint); {
	case request.restart(rule, r.Status) != "":
		page = &Page{Restart: request.restart(rule, r.Status)}
	case rule.Action == spec.ActionRestart:
		return r.Fatal(spec.ReasonHTTPStatus, fmt.Errorf("HTTP %d asks for a restart again%s", r.Status, rule.Complaint)), nil
	case rule.Action == "" && r.NotModified():
		page, err = readNotModified(w, route, r)
	case rule.Action == "" && r.OK(), rule.Action == spec.ActionRead:
		if err = rule.Fault; err == nil {
			page, err = readPage(w, request, route, r)
		}
	default:
		return r.Refusal(rule, now), nil
	}

	if limit := r.OverLimit(); limit != nil {
		err = limit
	}
	switch {
	case errors.Is(err, paging.ErrOffOrigin): // the watch ends, but this page's items are still sent
		page.Ending = outcome.End(spec.ObservationError, spec.ReasonRefused, "%v", err)
	case errors.Is(err, jq.ErrLimit):
		return r.Fatal(spec.ReasonTooLarge, err), nil
	case err != nil:
		return r.Unreadable(err), nil
	}
	page.Date, _ = timetext.Parse(r.Headers["date"], time.UTC)
	return r.Answered(), page
}

func (request Task) restart(rule response.Rule, status int) Restart {
	asked, byDefault := rule.Action == spec.ActionRestart, rule.Action == ""
	switch {
	case request.Resumed && (asked || byDefault && status == 410 && request.Index == 0):
		return RestartFeed
	case !request.RestartUsed && (asked || byDefault && request.Index > 0 && paging.Refuses(status)):
		return RestartWalk
	}
	return ""
}

// readNotModified takes a Link from a 304, as a page whose body is the same may have gained a successor.
func readNotModified(w *spec.Watch, route paging.Route, r *response.Reader) (page *Page, err error) {
	page = &Page{NotModified: true, Items: Items{Release: release}}
	if w.Items != "" && w.Page.Style == spec.PageLink && w.Page.Resume == "" && w.Page.More == "" {
		page.Links, err = route.FollowLink(r)
	}
	return page, err
}

func readPage(w *spec.Watch, request Task, route paging.Route, r *response.Reader) (*Page, error) {
	values, err := listOf(w, r)
	if err != nil {
		return nil, err
	}
	reader := newItemReader(w, r.Scope)
	reader.learn(r.Feed())
	items, selected, err := reader.readAll(values)
	if err != nil {
		return nil, err
	}
	if contradictsOrder(w, items, request.At) {
		reader.warn(orderWarning)
	}
	page := &Page{Summary: summarize(items), Changed: request.Digest.changes(items)}
	page.NoList = values == nil && w.Store
	if page.Items, err = reader.pack(items, selected, page.Changed, paging.MaxItemBytes); err != nil {
		return nil, err
	}
	if r.Status != 204 {
		page.Validators = r.Validators
	}
	if w.Items != "" {
		page.Links, err = route.Follow(r, values)
	}
	if page.DeadEnd {
		page.Warnings = append(page.Warnings, paging.DeadEndWarning)
	}
	return page, err
}

func listOf(w *spec.Watch, r *response.Reader) ([]any, error) {
	if w.Items != "" || r.Status == 204 {
		return paging.Items(w.Items, r)
	}
	document, err := r.Parsed()
	return []any{document}, err
}

func summarize(items []item) Summary {
	summary := Summary{Count: len(items), Digest: digestOf(items, bucketsFor(len(items)))}
	for _, it := range items {
		summary.Oldest, summary.Newest = older(summary.Oldest, it.updated), max(summary.Newest, it.updated)
	}
	return summary
}

// pack encodes the items in the changed buckets, and no others.
func (r *itemReader) pack(items []item, selected []any, changed uint64, maxBytes int) (Items, error) {
	if warning := sharedKeyWarning(r.spec, items, selected); warning != "" {
		r.warn(warning)
	}
	kept := items[:0:0]
	for i, it := range items {
		if isChanged(changed, it.key) || it.alias != 0 && isChanged(changed, it.alias) {
			it.selected = selected[i]
			kept = append(kept, it)
		}
	}
	if r.spec.Store { // most items of a long list are duplicates, and are then never encoded
		return Items{Warnings: r.warnings, Release: release, unpacked: kept}, nil
	}
	for i := range kept {
		kept[i].encode()
	}
	trim := "select"
	if r.spec.Expand.URL != "" {
		maxBytes, trim = maxListedBytes, "items"
	}
	result := packItems(kept)
	result.Warnings = r.warnings
	switch {
	case len(result.Records) > maxBytes:
		return result, fmt.Errorf("items of %d KiB compressed are %w of %d KiB; set store: true, take fewer at a time, or keep less of each with %s",
			len(result.Records)>>10, jq.ErrLimit, maxBytes>>10, trim)
	case len(result.Index)+len(result.OtherKeys) > maxIndexBytes:
		return result, fmt.Errorf("the keys of %d items are %w of %d KiB; set store: true, or take fewer at a time", len(kept), jq.ErrLimit, maxIndexBytes>>10)
	}
	return result, nil
}
