package paging

import (
	"maps"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Position says which page to ask for. It is stored in history, so its JSON names are fixed.
type Position struct {
	URL   string `json:"url"`
	Count int    `json:"count,omitempty"` // the offset or page number
}

// ID tells one position from another. Loop detection and the page cache go by it, not by the URL.
// IDs are stored, so a position that has only a URL must keep the one it has.
func (p Position) ID() uint64 { return xxhash.Sum64String(p.URL) }

// Request returns the request for the page at this position. No other code turns a position into a request.
func (p Position) Request(e *spec.Endpoint) source.Request {
	request := source.Request{URL: p.URL, Headers: e.Headers, Credential: e.Credential, Timeout: e.Poll.Timeout.Std()}
	// The spec's Host header is meant for its own origin only.
	if request.Foreign = p.URL != e.URL && !weburl.SameOrigin(p.URL, e.URL); request.Foreign {
		request.Headers = maps.Clone(e.Headers)
		maps.DeleteFunc(request.Headers, func(name, _ string) bool { return strings.EqualFold(name, "Host") })
	}
	return request
}

// First returns the position at which a walk from url starts. Here and below, page must have its defaults filled.
func First(page spec.Page, url string) Position {
	if page.Style.ByPosition() {
		return Position{URL: url}.counted(page, *page.First)
	}
	return Position{URL: url}
}

// Resumed returns the position that a value of page.resume leads to: it is a cursor if page.param is set, and otherwise a URL.
func (p Position) Resumed(page spec.Page, resume string) Position {
	if page.Param == "" {
		return Position{URL: resume}
	}
	return p.withCursor(page, resume)
}

func (p Position) withCursor(page spec.Page, cursor string) Position {
	return Position{URL: weburl.SetParam(p.URL, page.Param, cursor)}
}

func (p Position) counted(page spec.Page, count int) Position {
	p = p.withCursor(page, strconv.Itoa(count))
	p.Count = count
	return p
}
