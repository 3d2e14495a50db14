package response

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/mmcdole/gofeed"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// maxOpen limits the parser's recursion. The parser treats each <br> in unescaped HTML as an element that contains all that follows.
const maxOpen = 50_000

var (
	errTooManyOpen = fmt.Errorf("XML with more than %d unclosed tags is %w; use format: text", maxOpen, jq.ErrLimit)
	// voidElements are the HTML elements that have no end tag, except link and source, which feeds use as ordinary elements.
	voidElements = []string{"area", "base", "br", "col", "embed", "hr", "img", "input", "meta", "param", "track", "wbr"}

	errTooDeep = fmt.Errorf("XML nested more than %d deep is %w; ask for a flatter feed, or use format: text", jq.MaxNesting, jq.ErrLimit)
	xmlBase    = xml.Name{Space: "http://www.w3.org/XML/1998/namespace", Local: "base"}
)

func parseXMLFeed(body []byte, base *url.URL) (parsed parsedFeed, err error) {
	if body, err = legalXML(body); err != nil {
		return parsed, err
	}
	resolved, err := resolveXMLLinks(body, base)
	if err != nil {
		return parsed, err
	}
	if parsed.resolved, err = parseXML(resolved); err != nil {
		return parsed, err
	}
	parsed.written = parsed.resolved
	if !bytes.Equal(body, resolved) {
		// The parser refuses some links until they are repaired. The resolved feed then serves as both.
		if written, err := parseXML(body); err == nil && len(written.Items) == len(parsed.resolved.Items) {
			parsed.written = written
		}
	}
	return parsed, nil
}

// parseXML turns a panic in the feed parser into an error, so that a server's response cannot crash the worker.
func parseXML(body []byte) (feed *gofeed.Feed, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the parser failed: %v", cause)
		}
	}()
	return gofeed.NewParser().Parse(bytes.NewReader(body))
}

// element is an XML element that is open.
type element struct {
	name  string // in lower case
	base  *url.URL
	depth int // not counting void elements
}

// resolveXMLLinks rewrites a feed with absolute links. The feed parser cannot do that: it does not know the
// feed's URL, ignores xml:base in RSS, and in Atom forgets it after the first link.
//
// It also refuses deep nesting, because the feed parser recurses. For that check to hold, both must split the body into the same tags.
func resolveXMLLinks(body []byte, base *url.URL) ([]byte, error) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	out := make([]byte, 0, len(body))
	open := []element{{base: base}} // the first stands for the document
	atLink := false                 // the next text is a link
	for len(out) <= len(body)+maxLinkGrowth {
		from := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it is neither XML nor a JSON object")
		} else if err != nil {
			return nil, err
		}
		source, parent := body[from:decoder.InputOffset()], open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			name := strings.ToLower(token.Name.Local)
			if len(open) == 1 && name != "rss" && name != "rdf" && name != "feed" {
				return nil, fmt.Errorf("it begins with the element %.40q", name)
			}
			depth := parent.depth
			if !slices.Contains(voidElements, name) {
				depth++
			}
			if depth > jq.MaxNesting {
				return nil, errTooDeep
			} else if len(open) > maxOpen {
				return nil, errTooManyOpen
			}
			open = append(open, element{name, baseWithin(token, parent.base), depth})
			isField := slices.Contains([]string{"channel", "item", "feed", "entry"}, parent.name)
			if atLink = isField && name == "link"; atLink || isField && name == "enclosure" {
				source = resolveTag(source, open[len(open)-1].base)
			}
		case xml.CharData:
			if text := string(token); atLink && strings.TrimSpace(text) != "" {
				if link := resolveLink(parent.base, text); link != text {
					source = []byte(html.EscapeString(link))
				}
				atLink = false
			}
		case xml.EndElement:
			if open, atLink = open[:len(open)-1], false; len(open) == 1 {
				return append(out, body[from:]...), nil
			}
		}
		out = append(out, source...)
	}
	return nil, errLinkGrowth
}

func baseWithin(tag xml.StartElement, outer *url.URL) *url.URL {
	if i := slices.IndexFunc(tag.Attr, func(a xml.Attr) bool { return a.Name == xmlBase }); i >= 0 {
		if base, err := outer.Parse(repairLink(tag.Attr[i].Value)); err == nil {
			return base
		}
	}
	return outer
}

// resolveTag rewrites a start tag, if its href or url is relative or needs repair.
func resolveTag(source []byte, base *url.URL) []byte {
	decoder := xml.NewDecoder(bytes.NewReader(source))
	decoder.Strict = false
	token, _ := decoder.RawToken() // RawToken keeps the namespace prefixes, which the caller's decoder dropped
	tag, _ := token.(xml.StartElement)

	out, changed := []byte("<"+prefixed(tag.Name)), false
	for _, attr := range tag.Attr {
		value := attr.Value
		if attr.Name.Local == "href" || attr.Name.Local == "url" {
			value = resolveLink(base, repairLink(value))
		}
		changed = changed || value != attr.Value
		out = fmt.Appendf(out, ` %s="%s"`, prefixed(attr.Name), html.EscapeString(value))
	}
	if !changed {
		return source
	}
	if bytes.HasSuffix(source, []byte("/>")) {
		out = append(out, '/')
	}
	return append(out, '>')
}

func prefixed(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
