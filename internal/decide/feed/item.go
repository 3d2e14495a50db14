package feed

import (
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

// Each item takes memory before the limits on a page's size can be checked.
const maxItems = 500_000

// itemReader applies a watch's expressions to items. What it hashes, and how, is a stored format:
// a change would send known items again, unless formerSighting gives what was computed before.
type itemReader struct {
	spec     *spec.Watch
	scope    *jq.Scope
	zone     *time.Location
	warnings []string
	variants map[uint64]response.Variant // by the hash of an item; each form is an item, not a body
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

// readAll returns each item's entry, and what select made of it. The records have no item yet.
func (r *itemReader) readAll(items []any) ([]entry, []any, error) {
	if len(items) > maxItems {
		return nil, nil, fmt.Errorf("%d items are %w of %d; take fewer at a time", len(items), jq.ErrLimit, maxItems)
	}
	entries, selected := make([]entry, len(items)), make([]any, len(items))
	for i, item := range items {
		var err error
		if entries[i], selected[i], err = r.read(item); err != nil {
			return nil, nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return entries, selected, nil
}

func (r *itemReader) read(item any) (e entry, selected any, err error) {
	variant := r.variantOf(item)
	stable := orElse(variant.Stable, item)
	key, err := r.key(stable)
	if err != nil {
		return e, nil, err
	}
	updatedText, err := r.timeText("updated", r.spec.Updated, item)
	if err != nil {
		return e, nil, err
	}
	createdText, err := r.timeText("created", r.spec.Created, item)
	if err != nil {
		return e, nil, err
	}
	updated, created := r.time("updated", r.spec.Updated, updatedText), r.time("created", r.spec.Created, createdText)

	version, err := r.version(orElse(variant.Lone, stable), updated) // it is no change that others come to share a link
	if err != nil {
		return e, nil, err
	}
	alias := r.aliasOf(variant.Alias, key)
	byTime := r.spec.Version != "" && r.spec.Version == r.spec.Updated
	// With no time either, an entry that replaces another at the same link would be taken for it.
	byHeading := byTime && variant.Heading != "" && (alias != 0 || r.aliasOf(variant.Lone, key) != 0)
	if byHeading {
		version = versionOf(fmt.Append(nil, version, variant.Heading))
	}

	selected, kept, err := r.scope.Optional(r.spec.Select, item)
	if err != nil {
		return e, nil, fmt.Errorf("select failed: %w", err)
	}
	e = entry{
		Sighting: ledger.Sighting{Key: xxhash.Sum64String(key), Alias: alias, Version: version, Dropped: !kept, Updated: unixMilli(updated)},
		created:  unixMilli(created),
		record:   inbox.Record{Key: []byte(key)},
	}
	if updated.IsZero() {
		e.counter = unixMilli(r.formerTime(updatedText))
	}
	if variant.Former != nil || byHeading || byTime && !updated.Equal(r.formerTime(updatedText)) {
		e.former = r.formerSighting(orElse(variant.Former, stable), e.Sighting)
	}
	return e, selected, nil
}

// value treats an expression that fails on one odd item as null, so that the item is still sent.
func (r *itemReader) value(name, source string, item any) (any, error) {
	value, err := r.scope.Value(source, item)
	if errors.Is(err, jq.ErrSeveral) || errors.Is(err, jq.ErrLimit) {
		return nil, fmt.Errorf("%s failed: %w", name, err)
	}
	return value, nil
}

func (r *itemReader) key(item any) (string, error) {
	if r.spec.Key == "" {
		return weburl.Display(r.spec.URL), nil
	}
	value, err := r.value("key", r.spec.Key, item)
	if key := jq.Text(value); key != "" || err != nil {
		return key, err
	}
	r.warn("an item has no key, so it is keyed by its content and an edit reads as a new item; set key")
	return fmt.Sprintf("%016x", xxhash.Sum64(jq.Encode(item))), nil
}

func (r *itemReader) timeText(name, source string, item any) (string, error) {
	if source == "" {
		return "", nil
	}
	value, err := r.value(name, source, item)
	return jq.Text(value), err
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

func (r *itemReader) version(item any, updated time.Time) (uint64, error) {
	var text []byte
	switch source := r.spec.Version; {
	case source == "":
		return 0, nil
	case source == r.spec.Updated && !updated.IsZero():
		text = updated.UTC().AppendFormat(nil, time.RFC3339Nano) // another spelling of the time is no change
	default:
		value, err := r.scope.Value(source, item)
		if errors.Is(err, jq.ErrSeveral) || errors.Is(err, jq.ErrLimit) {
			return 0, fmt.Errorf("version failed: %w", err)
		} else if err != nil {
			r.warn("version failed on an item, so any change to that item counts")
			value = item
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

func fromMilli(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
