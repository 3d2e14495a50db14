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

	// These are set only if the spec's body uses them. Cursor is JSON, so that it goes back as the type that it came as.
	Cursor string `json:"cursor,omitempty"`
	Since  string `json:"since,omitempty"`
	Until  string `json:"until,omitempty"`
	// Kept is the value of $job, as JSON. It is the same for all of a run's pages, so it is no part of the ID.
	Kept string `json:"kept,omitempty"`
}

// ID tells one position from another. Loop detection and the page cache go by it, not by the URL.
// IDs are stored, so a position that has only a URL must keep the one it has.
func (p Position) ID() uint64 {
	if p.Cursor == "" && p.Since == "" && p.Until == "" {
		return xxhash.Sum64String(p.URL)
	}
	return xxhash.Sum64String(strings.Join([]string{p.URL, p.Cursor, p.Since, p.Until}, "\n"))
}

// Get returns a GET of the position's URL, whatever the spec's method. Only it and Poll turn a position into a request.
func (p Position) Get(e *spec.Endpoint) source.Request {
	request := source.Request{URL: p.URL, Headers: e.Headers, Credential: e.Credential, Timeout: e.Poll.Timeout.Std()}
	// The spec's Host header is meant for its own origin only.
	if request.Foreign = p.URL != e.URL && !weburl.SameOrigin(p.URL, e.URL); request.Foreign {
		request.Headers = maps.Clone(e.Headers)
		//workflowcheck:ignore
		maps.DeleteFunc(request.Headers, func(name, _ string) bool { return strings.EqualFold(name, "Host") }) // in any order
	}
	return request
}

// First returns the position at which a walk from url starts. Here and below, page must have its defaults filled.
func First(page spec.Page, url string) Position { return Position{URL: url}.First(page) }

// First returns the position with its first offset or page number, if it takes one.
func (p Position) First(page spec.Page) Position {
	if page.Style.ByPosition() {
		return p.counted(page, *page.First)
	}
	return p
}

func (p Position) counted(page spec.Page, count int) Position {
	if p.Count = count; page.Param == "" {
		p.Cursor = strconv.Itoa(count)
	} else {
		p.URL = weburl.SetParam(p.URL, page.Param, strconv.Itoa(count))
	}
	return p
}
