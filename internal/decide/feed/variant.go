package feed

import (
	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// learn notes the other forms (see response.Variant) of a parsed feed's items, as the spec's items expression gives them.
// That expression may sort, filter or reshape items, so an item's forms are found by its content, not by its place.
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
		for i, raw := range current {
			among := func(items []any) any {
				if len(items) != len(current) {
					return nil
				}
				return items[i]
			}
			r.variants[xxhash.Sum64(jq.Encode(raw))] = response.Variant{
				Current: raw, Stable: among(stable), Former: among(former), Lone: among(lone), Alias: among(alias), Heading: v.Heading,
			}
		}
	}
}

func (r *itemReader) itemsIn(body any) []any {
	if body == nil {
		return nil
	}
	value, _ := r.scope.Value(r.spec.Items, body) // an expression that fails without the other items just gives no other form
	items, _ := value.([]any)
	return items
}

func (r *itemReader) variantOf(raw any) response.Variant {
	if len(r.variants) == 0 {
		return response.Variant{}
	}
	return r.variants[xxhash.Sum64(jq.Encode(raw))]
}

// silent returns a reader for forms of an item that are not sent, so its warnings are thrown away.
func (r *itemReader) silent() *itemReader {
	return &itemReader{spec: r.spec, scope: r.scope, zone: r.zone}
}

// aliasOf returns the hash of the key that an item's other form has, or 0 if it has the same key.
func (r *itemReader) aliasOf(form any, key string) uint64 {
	if form == nil {
		return 0
	}
	if alias, err := r.silent().key(form); err == nil && alias != key {
		return xxhash.Sum64String(alias)
	}
	return 0
}
