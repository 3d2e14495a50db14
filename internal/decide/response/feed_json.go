package response

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mmcdole/gofeed"
	jsonfeed "github.com/mmcdole/gofeed/json"
)

// These types replace the feed parser's own, which refuse a whole feed if one field has the wrong type.
type (
	jsonFeed struct {
		Version     looseText         `json:"version"`
		Title       looseText         `json:"title"`
		HomePageURL looseText         `json:"home_page_url"`
		Items       []json.RawMessage `json:"items"`
	}
	jsonEntry struct {
		ID            looseText                 `json:"id"`
		URL           looseText                 `json:"url"`
		Title         looseText                 `json:"title"`
		Summary       looseText                 `json:"summary"`
		ContentHTML   looseText                 `json:"content_html"`
		ContentText   looseText                 `json:"content_text"`
		DatePublished looseText                 `json:"date_published"`
		DateModified  looseText                 `json:"date_modified"`
		Author        looseList[jsonAuthor]     `json:"author"`
		Authors       looseList[jsonAuthor]     `json:"authors"`
		Tags          looseList[looseText]      `json:"tags"`
		Attachments   looseList[jsonAttachment] `json:"attachments"`
	}
	jsonAuthor struct {
		Name looseText `json:"name"`
	}
	jsonAttachment struct {
		URL      looseText `json:"url"`
		MimeType looseText `json:"mime_type"`
	}
)

// looseText decodes a string as itself, null and false as empty, and any other value as its JSON text.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	if text := compact.String(); text != "null" && text != "false" {
		*t = looseText(text)
	}
	return err
}

// looseList decodes an array without its nulls, and a single value as a list of one.
type looseList[T any] []T

func (l *looseList[T]) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	if data[0] != '[' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	var values []*T
	err := json.Unmarshal(data, &values)
	*l = looseList[T]{}
	for _, value := range values {
		if value != nil {
			*l = append(*l, *value)
		}
	}
	return err
}

// UnmarshalJSON treats a value that is not an object as the author's name.
func (a *jsonAuthor) UnmarshalJSON(data []byte) error {
	type fields jsonAuthor
	if data[0] != '{' {
		return a.Name.UnmarshalJSON(data)
	}
	return json.Unmarshal(data, (*fields)(a))
}

// UnmarshalJSON treats a value that is not an object as the attachment's URL.
func (a *jsonAttachment) UnmarshalJSON(data []byte) error {
	type fields jsonAttachment
	if data[0] != '{' {
		return a.URL.UnmarshalJSON(data)
	}
	return json.Unmarshal(data, (*fields)(a))
}

func parseJSONFeed(body []byte, base *url.URL) (parsed parsedFeed, err error) {
	var feed jsonFeed
	switch err := json.Unmarshal(escapeControls(body), &feed); {
	case errors.As(err, new(*json.UnmarshalTypeError)):
		return parsed, errors.New("its items are not an array")
	case err != nil:
		return parsed, err
	case feed.Version == "":
		return parsed, errors.New("the JSON has no version")
	case feed.Items == nil && !strings.Contains(string(feed.Version), "jsonfeed.org"):
		return parsed, errors.New("the JSON has no items")
	}

	strict := &jsonfeed.Feed{Title: string(feed.Title), HomePageURL: string(feed.HomePageURL)}
	for _, raw := range feed.Items {
		var entry *jsonEntry
		if err := json.Unmarshal(raw, &entry); err != nil {
			parsed.warnings = []string{"an entry of the feed is not an object, so it is left out"}
		} else if entry != nil {
			strict.Items = append(strict.Items, entry.strict())
		}
	}
	var translator gofeed.DefaultJSONTranslator
	if parsed.written, err = translator.Translate(strict); err != nil {
		return parsed, err
	}
	parsed.resolved, err = withLinksResolved(*parsed.written, base)
	return parsed, err
}

func (e *jsonEntry) strict() *jsonfeed.Item {
	item := &jsonfeed.Item{
		ID: string(e.ID), URL: string(e.URL), Title: string(e.Title), Summary: string(e.Summary),
		ContentHTML: string(e.ContentHTML), ContentText: string(e.ContentText),
		DatePublished: string(e.DatePublished), DateModified: string(e.DateModified),
	}
	authors := e.Authors
	if authors == nil {
		authors = e.Author
	}
	for _, author := range authors {
		item.Authors = append(item.Authors, &jsonfeed.Author{Name: string(author.Name)})
	}
	for _, tag := range e.Tags {
		item.Tags = append(item.Tags, string(tag))
	}
	var attachments []jsonfeed.Attachments
	for _, attachment := range e.Attachments {
		attachments = append(attachments, jsonfeed.Attachments{URL: string(attachment.URL), MimeType: string(attachment.MimeType)})
	}
	item.Attachments = &attachments
	return item
}

// withLinksResolved returns a copy of the feed in which relative links are absolute.
func withLinksResolved(feed gofeed.Feed, base *url.URL) (*gofeed.Feed, error) {
	links := []*string{&feed.Link}
	feed.Items = slices.Clone(feed.Items)
	for i := range feed.Items {
		item := new(*feed.Items[i])
		feed.Items[i], item.Enclosures, links = item, slices.Clone(item.Enclosures), append(links, &item.Link)
		for j := range item.Enclosures {
			item.Enclosures[j] = new(*item.Enclosures[j])
			links = append(links, &item.Enclosures[j].URL)
		}
	}
	growth := 0
	for _, link := range links {
		resolved := resolveLink(base, *link)
		if growth += len(resolved) - len(*link); growth > maxLinkGrowth {
			return nil, errLinkGrowth
		}
		*link = resolved
	}
	return &feed, nil
}

// escapeControls escapes raw control characters inside JSON strings, which the decoder would refuse.
func escapeControls(body []byte) []byte {
	out := make([]byte, 0, len(body))
	inString, escaped := false, false
	for _, c := range body {
		if inString && c < ' ' {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, c)
		}
		if c == '"' && !escaped {
			inString = !inString
		}
		escaped = c == '\\' && !escaped
	}
	return out
}
