package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxItems bounds the memory that a page's items take before the limits on their size can be checked.
const maxItems = 500_000

// itemReader applies a watch's expressions to items. What it hashes, and how, is a stored format:
// a change would send known items again, unless formerIdentity gives what was computed before.
type itemReader struct {
	spec     *spec.Watch
	scope    *jq.Scope
	zone     *time.Location
	warnings []string
	variants map[uint64]response.Variant // the other forms of the items of an RSS, Atom or JSON feed, by the item's hash
}

func newItemReader(w *spec.Watch, scope *jq.Scope) *itemReader {
	zone, _ := timetext.Zone(w.Since.Zone) // the spec is valid
	return &itemReader{spec: w, scope: scope, zone: zone}
}

func (r *itemReader) warn(warning string) {
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// readAll returns the items, and what select made of each. Their records have only a key so far.
func (r *itemReader) readAll(values []any) (items []item, selected []any, err error) {
	if len(values) > maxItems {
		return nil, nil, fmt.Errorf("%d items are %w of %d; take fewer at a time", len(values), jq.ErrLimit, maxItems)
	}
	items, selected = make([]item, len(values)), make([]any, len(values))
	for i, raw := range values {
		if items[i], selected[i], err = r.read(raw); err != nil {
			return nil, nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return items, selected, nil
}

func (r *itemReader) read(raw any) (it item, selected any, err error) {
	variant := r.variantOf(raw)
	stable := cmp.Or(variant.Stable, raw)
	key, err := r.key(stable)
	if err != nil {
		return it, nil, err
	}
	updatedText, err := r.text("updated", r.spec.Updated, raw)
	if err != nil {
		return it, nil, err
	}
	createdText, err := r.text("created", r.spec.Created, raw)
	if err != nil {
		return it, nil, err
	}
	updated, created := r.time("updated", r.spec.Updated, updatedText), r.time("created", r.spec.Created, createdText)
	it = item{alias: r.aliasOf(variant.Alias, key), updated: unixMilli(updated), created: unixMilli(created), record: inbox.Record{Key: []byte(key)}}
	it.key = xxhash.Sum64String(key)

	// The version is taken from the item as it would be alone, so that it stays the same when others come to share its link.
	if it.version, err = r.version(cmp.Or(variant.Lone, stable), updated); err != nil {
		return it, nil, err
	}
	byTime := r.spec.Version != "" && r.spec.Version == r.spec.Updated
	// Without its heading in the version, an undated item that replaces another at the same link would be taken for it.
	byHeading := byTime && variant.Heading != "" && (it.alias != 0 || r.aliasOf(variant.Lone, key) != 0)
	if byHeading {
		it.version = versionOf(fmt.Append(nil, it.version, variant.Heading))
	}

	selection := r.spec.Select
	if r.spec.Expand.URL != "" { // select is then for the fetched item
		selection = "."
	}
	selected, kept, err := r.scope.Optional(selection, raw)
	if err != nil {
		return it, nil, expressionError("select", r.spec.Select, err)
	}
	it.dropped = !kept
	if updated.IsZero() {
		it.counter = unixMilli(r.formerTime(updatedText))
	}
	if variant.Former != nil || byHeading || byTime && !updated.Equal(r.formerTime(updatedText)) {
		it.former = r.formerIdentity(cmp.Or(variant.Former, stable), it.identity)
	}
	return it, selected, nil
}

func expressionError(field, source string, err error) error {
	return fmt.Errorf("%s failed: %w (the expression is %#q)", field, err, source)
}

// text returns what an expression gives, or "" if there is none. A failure on one odd item gives "" too, so that the item is still sent.
func (r *itemReader) text(field, source string, raw any) (string, error) {
	if source == "" {
		return "", nil
	}
	value, err := r.scope.Value(source, raw)
	if errors.Is(err, jq.ErrSeveral) || errors.Is(err, jq.ErrLimit) {
		return "", expressionError(field, source, err)
	}
	return jq.Text(value), nil
}

func (r *itemReader) key(raw any) (string, error) {
	if r.spec.Key == "" {
		return weburl.Display(r.spec.Address()), nil
	}
	if key, err := r.text("key", r.spec.Key, raw); key != "" || err != nil {
		return key, err
	}
	r.warn("an item has no key, so it is keyed by its content and an edit reads as a new item; set key")
	return fmt.Sprintf("%016x", xxhash.Sum64(jq.Encode(raw))), nil
}

func (r *itemReader) time(name, source, text string) time.Time {
	if source == "" {
		return time.Time{}
	}
	at, ok := timetext.ParseItem(text, r.spec.Since.Format, r.zone)
	if !ok {
		r.warn("an item has no readable time in " + name + "; it is sent all the same")
	}
	return at
}

func (r *itemReader) version(raw any, updated time.Time) (uint64, error) {
	var text []byte
	switch source := r.spec.Version; {
	case source == "":
		return 0, nil
	case source == r.spec.Updated && !updated.IsZero():
		text = updated.UTC().AppendFormat(nil, time.RFC3339Nano) // another spelling of the time is no change
	default:
		value, err := r.scope.Value(source, raw)
		if errors.Is(err, jq.ErrSeveral) || errors.Is(err, jq.ErrLimit) {
			return 0, expressionError("version", source, err)
		} else if err != nil {
			r.warn("version failed on an item, so any change to that item counts")
			value = raw
		}
		text = jq.Encode(value)
	}
	return versionOf(text), nil
}

func versionOf(text []byte) uint64 { return xxhash.Sum64(text) & (1<<(8*ledger.VersionBytes) - 1) }

func unixMilli(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// older returns the earlier of two times in Unix milliseconds, of which 0 stands for none.
func older(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func fromMilli(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
