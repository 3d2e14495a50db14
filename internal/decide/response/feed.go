package response

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"time"

	"github.com/mmcdole/gofeed"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
)

// Feed is an RSS, Atom or JSON feed, converted to one common shape.
type Feed struct {
	Warnings []string

	document map[string]any
	body     []byte
	base     *url.URL
	parsed   parsedFeed
	entries  []feedEntry
}

// feedEntry is an entry with the ids that it may have.
type feedEntry struct {
	identity
	fields, lone map[string]any // lone has the link as its id; fields differs only if other entries share the link
}

// Variant lists the other forms in which a watch may already have seen an entry. Each form is a whole body that has only that
// entry, so that a spec's expressions can be applied to it. A form that does not apply to the entry is nil.
type Variant struct {
	Current any
	Stable  any // with links resolved against the watch's own URL, as they also are in Lone and Alias
	Former  any // as release 1 read it
	Lone    any // with its link as its id, as it was before other entries shared the link
	Alias   any // with the id that it would get if another entry had the same present id
	// Heading is a hash of the title of an entry with no GUID and no time. It tells the entry from a later one with the same link.
	Heading string
}

// parsedFeed has a feed twice: with its links resolved, and with its links as written. The entries are in the same order.
type parsedFeed struct {
	resolved, written *gofeed.Feed
	warnings          []string
}

func isJSONObject(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) }

// weighFeed estimates the memory that the feed parser will need, assuming that any tag or object may become a whole entry.
func weighFeed(body []byte) (int64, error) {
	if isJSONObject(body) {
		weight, err := jq.Weigh(body)
		return 2 * weight, err
	}
	return 4*int64(len(body)) + 512*int64(bytes.Count(body, []byte("<"))), nil
}

func parseFeed(body []byte, base *url.URL) (parsedFeed, error) {
	if isJSONObject(body) {
		return parseJSONFeed(body, base)
	}
	return parseXMLFeed(body, base)
}

// decodeFeed reads a feed that was served from a URL.
func decodeFeed(body []byte, from string) (*Feed, error) {
	base := baseOf(from)
	parsed, err := parseFeed(body, base)
	if errors.Is(err, jq.ErrLimit) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the body is not RSS, Atom or JSON Feed: %w", err)
	}

	feed := &Feed{Warnings: parsed.warnings, body: body, base: base, parsed: parsed, entries: entriesOf(parsed.resolved)}
	items := make([]any, len(feed.entries))
	for i, entry := range feed.entries {
		items[i] = entry.fields
	}
	feed.document = documentOf(parsed.resolved, items...)
	return feed, nil
}

func entriesOf(feed *gofeed.Feed) []feedEntry {
	entries := make([]feedEntry, len(feed.Items))
	for i, identity := range identify(feed.Items) {
		fields := entryOf(feed.Items[i], readTime)
		entries[i] = feedEntry{identity, fields, fields}
		if identity.shared != "" {
			entries[i].fields = withID(fields, identity.shared)
		}
	}
	return entries
}

// Variants returns the other forms of each entry that has any. The argument is the watch's own URL,
// which stays the same even if the target of a redirect changes with each poll.
func (f *Feed) Variants(home string) ([]Variant, error) {
	stable, entries := f.parsed.resolved, f.entries
	if base := baseOf(home); base.String() != f.base.String() {
		parsed, err := parseFeed(f.body, base)
		if err != nil {
			return nil, err
		}
		stable, entries = parsed.resolved, entriesOf(parsed.resolved)
	}

	var variants []Variant
	for i, entry := range entries {
		variant, current := Variant{Heading: entry.heading}, f.entries[i].fields
		if stable.Link != f.parsed.resolved.Link || !reflect.DeepEqual(entry.fields, current) {
			variant.Stable = documentOf(stable, entry.fields)
		}
		if entry.shared != "" {
			variant.Lone = documentOf(stable, entry.lone)
		}
		if entry.alias != "" {
			variant.Alias = documentOf(stable, withID(entry.fields, entry.alias))
		}
		if former := entryOf(f.parsed.written.Items[i], formerTime); !reflect.DeepEqual(entry.fields, former) {
			variant.Former = documentOf(f.parsed.written, former)
		}
		if variant.Stable != nil || variant.Lone != nil || variant.Alias != nil || variant.Former != nil {
			variant.Current = documentOf(f.parsed.resolved, current)
			variants = append(variants, variant)
		}
	}
	return variants, nil
}

func documentOf(feed *gofeed.Feed, items ...any) map[string]any {
	return map[string]any{"title": feed.Title, "link": feed.Link, "items": items}
}

func withID(entry map[string]any, id string) map[string]any {
	entry = maps.Clone(entry)
	entry["id"] = id
	return entry
}

// entryOf converts an item to the object that expressions see, leaving out the fields that the item lacks.
func entryOf(item *gofeed.Item, timeOf func(written string, guess *time.Time) string) map[string]any {
	fields := map[string]any{}
	set := func(name, value string) {
		if value != "" {
			fields[name] = value
		}
	}
	add := func(name string, value any) {
		list, _ := fields[name].([]any)
		fields[name] = append(list, value)
	}
	set("id", cmp.Or(item.GUID, item.Link))
	set("title", item.Title)
	set("link", item.Link)
	set("summary", item.Description)
	set("content", item.Content)
	set("published", timeOf(item.Published, item.PublishedParsed))
	set("updated", timeOf(item.Updated, item.UpdatedParsed))
	for _, author := range item.Authors {
		add("authors", cmp.Or(author.Name, author.Email))
	}
	for _, category := range item.Categories {
		add("categories", category)
	}
	for _, enclosure := range item.Enclosures {
		add("enclosures", map[string]any{"url": enclosure.URL, "type": enclosure.Type})
	}
	return fields
}

// readTime ignores the feed parser's guess, because that treats a zone name as UTC unless the machine is in that zone.
func readTime(written string, _ *time.Time) string {
	if t, ok := timetext.ParseItem(written, "", time.UTC); ok {
		return t.Format(time.RFC3339Nano)
	}
	return written
}

func formerTime(written string, guess *time.Time) string {
	if guess == nil {
		return written
	}
	return guess.UTC().Format(time.RFC3339Nano)
}
