package response

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/mmcdole/gofeed"

	"github.com/pollkeeper/pollkeeper/internal/jq"
)

var declaredEncoding = regexp.MustCompile(`^(\s*<\?xml[^>]*?)\sencoding\s*=\s*["'][^"']*["']`)

// weighFeed estimates the memory that the feed parser takes. A tag or an object may be a whole entry.
func weighFeed(body []byte) (int64, error) {
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		weight, err := jq.Weigh(body)
		return 2 * weight, err
	}
	return 4*int64(len(body)) + 512*int64(bytes.Count(body, []byte("<"))), nil
}

// decodeFeed gives RSS, Atom and JSON Feed one shape. Fields that an entry lacks are left out.
func decodeFeed(body []byte) (any, error) {
	if utf8.Valid(body) { // already decoded by its Content-Type, so the declaration is out of date
		body = declaredEncoding.ReplaceAll(body, []byte("$1"))
	}
	if err := checkNesting(body); err != nil {
		return nil, err
	}
	feed, err := gofeed.NewParser().Parse(bytes.NewReader(body))
	if err == nil && feed.FeedType == "json" && feed.FeedVersion == "" {
		err = errors.New("the JSON has no version")
	}
	if err != nil {
		return nil, fmt.Errorf("the body is not RSS, Atom or JSON Feed: %w", err)
	}
	items := make([]any, len(feed.Items))
	for i, item := range feed.Items {
		items[i] = feedItem(item)
	}
	return map[string]any{"title": feed.Title, "link": feed.Link, "items": items}, nil
}

func feedItem(item *gofeed.Item) map[string]any {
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
	set("published", feedTime(item.PublishedParsed, item.Published))
	set("updated", feedTime(item.UpdatedParsed, item.Updated))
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

func feedTime(parsed *time.Time, written string) string {
	if parsed == nil {
		return written
	}
	return parsed.UTC().Format(time.RFC3339Nano)
}

// checkNesting protects the feed parser, which recurses. Other faults are left for it to find.
func checkNesting(body []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(body, nil)))
	decoder.Strict, decoder.AutoClose = false, xml.HTMLAutoClose
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for depth := 0; depth <= jq.MaxNesting; {
		token, err := decoder.Token()
		if err != nil {
			return nil
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
	}
	return fmt.Errorf("XML nested more than %d deep is %w; ask for a flatter feed, or use format: text", jq.MaxNesting, jq.ErrLimit)
}
