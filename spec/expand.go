package spec

import (
	"cmp"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

const (
	maxConcurrency = 32
	// maxKeysWithExpand leaves room in a checkpoint for the items that wait to be expanded.
	maxKeysWithExpand = 20000
)

// Expand fetches each new or changed item, for a list that gives little more than IDs. The fetched body becomes the item, and
// select then sees that body, with the listed item as $listed. Keys and versions still come from the list.
type Expand struct {
	// URL is an expression on the listed item for the URL to GET, which may be relative to the watch's. Escape a value with @uri.
	// If it gives null, the item is sent as listed.
	URL string `json:"url,omitempty"`
	// Concurrency is how many items are fetched at once, up to 32. Events stay in order. Default: 4.
	Concurrency int `json:"concurrency,omitempty"`
	// NotFoundFor is how long a 404, a 410 or a null body is tried again. The item is then sent as listed, with a warning. Default: 30s.
	NotFoundFor *Duration `json:"not_found_for,omitempty"`
	// Format says how to read a fetched body: as json, text, xml or ndjson. Default: xml if the list is xml, or else json.
	Format Format `json:"format,omitempty"`
}

func (e Expand) withDefaults(list Format) Expand {
	if e == (Expand{}) {
		return e
	}
	e.Concurrency, e.NotFoundFor = cmp.Or(e.Concurrency, 4), cmp.Or(e.NotFoundFor, new(Duration(30*time.Second)))
	if list == FormatXML {
		e.Format = cmp.Or(e.Format, FormatXML)
	}
	e.Format = cmp.Or(e.Format, FormatJSON)
	return e
}

// checkExpand expects defaults to be filled.
func (w Watch) checkExpand() error {
	e := w.Expand
	if e == (Expand{}) {
		return expression("select", w.Select)
	}
	return cmp.Or(
		require(e.URL != "", "expand.url", `is required: an expression on the listed item, such as "/items/\(.id | @uri)"`),
		expressionWith("expand.url", e.URL),
		expression("select", w.Select, jq.Listed),
		require(e.Concurrency > 0 && e.Concurrency <= maxConcurrency, "expand.concurrency", "must be from 1 to %d, but is %d", maxConcurrency, e.Concurrency),
		notNegative("expand.not_found_for", *e.NotFoundFor),
		document.OneOf("expand.format", e.Format, FormatJSON, FormatText, FormatXML, FormatNDJSON),
		require(w.Store || w.Dedup.MaxKeys <= maxKeysWithExpand, "dedup.max_keys", "must be at most %d with expand; store: true has no such limit", maxKeysWithExpand),
	)
}
