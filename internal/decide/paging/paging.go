// Package paging finds a page's items and the way to the next page. It is pure.
package paging

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxItemBytes bounds the compressed items of a watch's page, or of all the pages of a wait.
	MaxItemBytes = 512 << 10
	// Positions are stored in history, several at a time.
	maxPositionBytes = 8 << 10
)

// DeadEndWarning explains a Links's DeadEnd.
const DeadEndWarning = "page.more is true on a page that gives no next page, so any later pages were not read; check page.style and page.next"

// ErrOffOrigin marks a URL that a server gave and that must not be followed.
var ErrOffOrigin = errors.New("which is neither the polled origin nor one that the credential lists")

// Items returns a page's list. A list that is present but null is empty, and a missing one is an error.
func Items(source string, r *response.Reader) ([]any, error) {
	if r.Status == 204 {
		return nil, nil
	}
	body, err := r.Parsed()
	if err != nil {
		return nil, err
	}
	value, err := r.Value(source, body)
	if err != nil {
		return nil, fmt.Errorf("items failed: %w", err)
	}
	if items, ok := value.([]any); ok {
		return items, nil
	}
	if value != nil {
		return nil, errors.New("items did not give an array")
	}
	if present, _ := r.Value("path("+source+"\n) as $p | $p == [] or (getpath($p[:-1]) | has($p[-1]))", body); present != true {
		return nil, errors.New("the list that items names is missing")
	}
	return nil, nil
}

// Links is where a page leads.
type Links struct {
	Next   *Position `json:"next,omitempty"`   // nil on the last page
	Resume string    `json:"resume,omitempty"` // a cursor, or a resolved URL
	// DeadEnd is true when page.more promises a page that nothing leads to, as when page.next is misspelt.
	DeadEnd bool `json:"dead_end,omitempty"`
	// ByPosition is true when Next counts rows or pages, so that rows can shift during the walk.
	ByPosition bool `json:"by_position,omitempty"`
}

// Route holds what is needed to find a page's Links.
type Route struct {
	Page spec.Page
	From Position
	Home string // the spec's URL
}

// Follow returns the way on from a page that has these items.
func (route Route) Follow(r *response.Reader, items []any) (way Links, err error) {
	if r.Status == 204 {
		return way, nil
	}
	page := route.Page
	body, _ := r.Parsed()
	if way.Resume, err = scalar("page.resume", page.Resume, r, body); err != nil {
		return way, err
	}
	if way.Resume != "" && page.Param == "" {
		if way.Resume, err = route.vet(r, way.Resume); err != nil {
			return Links{}, err
		}
	}
	// Only false ends the walk: a misspelt field gives null, which must not hide the other pages.
	more, err := r.Value(cmp.Or(page.More, "."), body)
	if err != nil {
		return way, fmt.Errorf("page.more failed: %w", err)
	}
	promised := page.More != "" && (jq.Text(more) == "true" || jq.Text(more) == "1")
	if page.More != "" && more == false || !promised && len(items) == 0 && (way.Resume != "" || page.Style.ByPosition()) {
		return way, nil
	}
	if way.Next, err = route.next(r, body, len(items)); err != nil {
		return way, err
	}
	if resumed := route.From.Resumed(page, way.Resume); promised && way.Next == nil && way.Resume != "" && resumed != route.From {
		way.Next = &resumed
	}
	if way.Next != nil && len(items) == 0 && *way.Next == route.From && (way.Resume != "" || page.Style.ByPosition()) {
		way.Next = nil // an empty page has not moved the position on
	}
	way.DeadEnd = promised && way.Next == nil
	way.ByPosition = way.Next != nil && route.byPosition(*way.Next, items)
	return way, nil
}

func (route Route) next(r *response.Reader, body any, count int) (*Position, error) {
	page, from := route.Page, route.From
	switch page.Style {
	case spec.PageOffset:
		return new(from.counted(page, from.Count+count)), nil
	case spec.PageNumber:
		return new(from.counted(page, from.Count+1)), nil
	case spec.PageLink:
		return route.link(r)
	}
	next, err := scalar("page.next", page.Next, r, body)
	if err != nil || next == "" {
		return nil, err
	}
	if page.Style == spec.PageCursor {
		return new(from.withCursor(page, next)), nil
	}
	return route.given(r, next)
}

// FollowLink returns the way on from a 304, which has no body and so can lead on only by its Link header.
func (route Route) FollowLink(r *response.Reader) (way Links, err error) {
	way.Next, err = route.link(r)
	way.ByPosition = way.Next != nil && route.byPosition(*way.Next, nil)
	return way, err
}

func (route Route) link(r *response.Reader) (*Position, error) {
	if r.Next == "" {
		return nil, nil
	}
	return route.given(r, r.Next)
}

func (route Route) given(r *response.Reader, reference string) (*Position, error) {
	url, err := route.vet(r, reference)
	if err != nil {
		return nil, err
	}
	return &Position{URL: url}, nil
}

// vet resolves a URL that a server gave. It may stay where a redirect led, as the credential does not follow it there.
func (route Route) vet(r *response.Reader, reference string) (string, error) {
	url, err := weburl.Resolve(r.URL, reference)
	if err != nil {
		return "", fmt.Errorf("the next URL is not valid: %w", err)
	}
	if len(url) > maxPositionBytes {
		return "", fmt.Errorf("a next URL of more than %d KiB is %w", maxPositionBytes>>10, jq.ErrLimit)
	}
	origin, err := weburl.Origin(url)
	if err != nil {
		return "", fmt.Errorf("the next URL has no http or https origin, %w", ErrOffOrigin)
	}
	if !weburl.SameOrigin(url, route.Home) && !weburl.SameOrigin(url, r.URL) && !slices.Contains(r.CredentialOrigins, origin) {
		return "", fmt.Errorf("the next URL is on %s, %w", origin, ErrOffOrigin)
	}
	return url, nil
}

func scalar(name, source string, r *response.Reader, body any) (string, error) {
	if source == "" {
		return "", nil
	}
	value, err := r.Value(source, body)
	switch text := jq.Text(value); {
	case err != nil:
		return "", fmt.Errorf("%s failed: %w", name, err)
	case value == false:
		return "", nil
	case value != nil && !jq.IsScalar(value):
		return "", fmt.Errorf("%s gave a list or object, not a cursor or URL", name)
	case len(text) > maxPositionBytes:
		return "", fmt.Errorf("%s gave more than %d KiB, which is %w", name, maxPositionBytes>>10, jq.ErrLimit)
	default:
		return text, nil
	}
}
