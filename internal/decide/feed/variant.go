package feed

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
)

// learn takes note of the other forms of a parsed feed's entries, as the spec's items expression gives them.
// That expression may sort, filter or reshape entries, so an item's forms are found by its content, not by its place.
func (r *itemReader) learn(feed *response.Feed) {
	if feed == nil {
		return
	}
	r.warnings = append(r.warnings, feed.Warnings...)
	variants, err := feed.Variants(r.spec.URL)
	if err != nil {
		r.warn("entries may be sent again: " + err.Error())
	}
	r.variants = make(map[uint64]response.Variant, len(variants))
	for _, v := range variants {
		current := r.itemsIn(v.Current)
		stable, former, lone, alias := r.itemsIn(v.Stable), r.itemsIn(v.Former), r.itemsIn(v.Lone), r.itemsIn(v.Alias)
		for i, item := range current {
			among := func(items []any) any {
				if len(items) != len(current) {
					return nil
				}
				return items[i]
			}
			r.variants[xxhash.Sum64(jq.Encode(item))] = response.Variant{
				Current: item, Stable: among(stable), Former: among(former), Lone: among(lone), Alias: among(alias), Heading: v.Heading,
			}
		}
	}
}

func (r *itemReader) itemsIn(body any) []any {
	if body == nil {
		return nil
	}
	value, _ := r.scope.Value(r.spec.Items, body) // one that needs the other entries gives no other form
	items, _ := value.([]any)
	return items
}

func (r *itemReader) variantOf(item any) response.Variant {
	if len(r.variants) == 0 {
		return response.Variant{}
	}
	return r.variants[xxhash.Sum64(jq.Encode(item))]
}

func orElse(form, item any) any {
	if form == nil {
		return item
	}
	return form
}

// quiet returns a reader for forms that are not sent, and whose warnings nobody should see.
func (r *itemReader) quiet() *itemReader {
	return &itemReader{spec: r.spec, scope: r.scope, zone: r.zone}
}

// aliasOf returns the hash of the key that an item's other form has, or 0 if that is no other key.
func (r *itemReader) aliasOf(form any, key string) uint64 {
	if form == nil {
		return 0
	}
	if alias, err := r.quiet().key(form); err == nil && alias != key {
		return xxhash.Sum64String(alias)
	}
	return 0
}

// formerSighting returns the key and version that release 1 computed for an item, or nil if they are those of now.
func (r *itemReader) formerSighting(item any, now ledger.Sighting) *ledger.Sighting {
	r = r.quiet()
	key, keyErr := r.key(item)
	updated, updatedErr := r.timeText("updated", r.spec.Updated, item)
	version, versionErr := r.version(item, r.formerTime(updated))
	former := ledger.Sighting{Key: xxhash.Sum64String(key), Version: version}
	if keyErr != nil || updatedErr != nil || versionErr != nil || former.Key == now.Key && former.Version == now.Version {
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
