package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Listed is an item that waits to be fetched.
type Listed struct {
	Number       int64
	record       inbox.Record
	missingSince time.Time // when it was first not found, if it has been
	selected     bool      // see Expansion.Selected
}

// Items returns the round's items that are not yet fetched, in order.
func (r Round) Items() (items []Listed, err error) {
	records, err := r.Listed.Unpack()
	for i, record := range records {
		if number := r.Listed.First + int64(i); !slices.Contains(r.Done, number) {
			selected := slices.ContainsFunc(r.Selected, func(s Span) bool { return s.First <= number && number <= s.Last })
			items = append(items, Listed{number, record, r.Missing[number], selected})
		}
	}
	return items, err
}

// Key returns the item's key, cut short for a message.
func (l Listed) Key() string { return text.Clip(string(l.record.Key), maxShownKeyBytes) }

func failedIf(err error, field, expression string) error {
	if err != nil {
		return response.Failed(field, expression, err)
	}
	return nil
}

// URL returns where to fetch the item, or "" if it needs no request.
func (l Listed) URL(w *spec.Watch, allowed func(origin string) bool) (string, error) {
	item, err := jq.Decode(l.record.Item)
	if err != nil || w.Expand.URL == "" || l.selected {
		return "", err
	}
	return ExpandURL(w, item, allowed)
}

// Unfetched returns the result for an item that has no URL. If the spec has lost its expand since, select is for listed items again.
func (l Listed) Unfetched(w *spec.Watch) (meter.Attempt, *Expanded) {
	attempt, result := meter.Attempt{Result: meter.Answered}, l.as(l.record.Item)
	if w.Expand.URL == "" && !l.selected {
		attempt, result = l.Read(w, source.Response{Status: 200, Body: l.record.Item}, time.Time{})
	}
	attempt.Unsent = true
	return attempt, result
}

func (l Listed) as(item []byte) *Expanded {
	return &Expanded{Number: l.Number, Record: inbox.PackRecords([]inbox.Record{{Item: item}})}
}

// Read applies a watch's rules to the response for an item. The result is nil unless the attempt was answered.
func (l Listed) Read(w *spec.Watch, raw source.Response, now time.Time) (meter.Attempt, *Expanded) {
	r := response.NewReader(raw, w.Expand.Format)
	defer r.Close()
	rule := r.Rule(spec.KindWatch, &spec.Endpoint{Statuses: w.Statuses, Classify: w.Classify})
	empty := r.OK() && len(bytes.TrimSpace(r.Body)) == 0 && w.Expand.Format == spec.FormatJSON
	switch {
	case (rule.Action == "" || rule.Action == spec.ActionRestart) && (r.Status == 404 || r.Status == 410 || r.Status == 204 || empty):
		return l.notFound(w, r, now)
	case rule.Action == spec.ActionRestart: // an item has no position to start again from
		rule.Action = spec.ActionRetry
		fallthrough
	case rule.Action != spec.ActionRead && (rule.Action != "" || !r.OK()):
		return r.Refusal(rule, now), nil
	}
	body, err := r.Parsed()
	if err = cmp.Or(err, rule.Fault); err == nil && body == nil {
		return l.notFound(w, r, now)
	}
	var result *Expanded
	if err == nil {
		result, err = l.selectFrom(w, r, body)
	}
	if err = cmp.Or(r.OverLimit(), err); errors.Is(err, jq.ErrLimit) {
		return r.Fatal(spec.ReasonTooLarge, err), nil
	} else if err != nil {
		return r.Unreadable(err), nil
	}
	return r.Answered(), result
}

func (l Listed) selectFrom(w *spec.Watch, r *response.Reader, body any) (*Expanded, error) {
	if jq.Uses(w.Select, jq.Listed) {
		listed, _ := jq.Decode(l.record.Item) // URL has read it
		r.Set(jq.Listed, listed)
	}
	selected, kept, err := r.Optional(w.Select, body)
	if err != nil || !kept {
		return &Expanded{Number: l.Number}, failedIf(err, "select", w.Select)
	}
	result := l.as(jq.Encode(selected))
	if !w.Store && len(result.Record) > inbox.MaxBytes {
		return nil, fmt.Errorf("an item of %d KiB compressed is %w of %d KiB; set store: true, or keep less of it with select", len(result.Record)>>10, jq.ErrLimit, inbox.MaxBytes>>10)
	}
	return result, nil
}

// notFound waits for an item that a list can show before it can be read. Each wait is as long as all those before it.
func (l Listed) notFound(w *spec.Watch, r *response.Reader, now time.Time) (meter.Attempt, *Expanded) {
	patience := cmp.Or(w.Expand.NotFoundFor, new(spec.Duration))
	if age := now.Sub(cmp.Or(l.missingSince, now)); age < patience.Std() {
		hold := min(max(age, w.Retry.Initial.Std()), patience.Std()-age)
		return meter.Attempt{Result: meter.Deferred, Status: r.Status, Hold: hold, Cause: "it is not found yet"}, nil
	}
	result := l.as(l.record.Item)
	result.Warning = fmt.Sprintf("expand did not find the item %q within %s, so it is sent as listed", l.Key(), *patience)
	return r.Answered(), result
}
