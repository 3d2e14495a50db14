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

// DeadEndWarning is shown for a page whose Links have DeadEnd set.
const DeadEndWarning = "page.more is true on a page that gives no next page, so any later pages were not read; check page.style and page.next"

// ErrOffOrigin marks a URL that a server gave and that must not be followed.
var ErrOffOrigin = errors.New("which is neither the polled origin nor one that the credential lists")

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
	// InBody says that the spec's body takes the cursor. A cursor is then JSON, and may be a list or an object.
	InBody bool
}

// RouteOf returns the route from a position under a spec.
func RouteOf(e *spec.Endpoint, page spec.Page, from Position) Route {
	return Route{Page: page, From: from, Home: e.URL, InBody: jq.Uses(e.Body, jq.Page)}
}

// ResumesAtURL reports whether a value of page.resume is a URL, and not a cursor.
func (route Route) ResumesAtURL() bool { return route.Page.Param == "" && !route.InBody }

// Resumed returns the position that a value of page.resume leads to.
func (route Route) Resumed(resume string) Position {
	if route.ResumesAtURL() {
		return route.at(resume)
	}
	return route.withCursor(resume)
}

// at returns the position of a URL that the server gave. The body keeps the walk's range of time.
func (route Route) at(url string) Position {
	return Position{URL: url, Since: route.From.Since, Until: route.From.Until}
}

func (route Route) withCursor(cursor string) Position {
	p := route.From
	if route.InBody {
		value, _ := jq.Decode([]byte(cursor)) // locator has encoded it
		p.Cursor, cursor = cursor, jq.Text(value)
	}
	if route.Page.Param != "" {
		p.URL = weburl.SetParam(p.URL, route.Page.Param, cursor)
	}
	return p
}

// Follow returns the links of a page that has these items.
func (route Route) Follow(r *response.Reader, items []any) (links Links, err error) {
	if r.Status == 204 {
		return links, nil
	}
	page := route.Page
	body, _ := r.Parsed()
	if links.Resume, err = locator("page.resume", page.Resume, r, body, route.InBody); err != nil {
		return links, err
	}
	if links.Resume != "" && route.ResumesAtURL() {
		if links.Resume, err = route.checkURL(r, links.Resume); err != nil {
			return Links{}, err
		}
	}
	// Only false ends the walk: a misspelt field gives null, which must not hide the other pages.
	more, err := r.Value(cmp.Or(page.More, "."), body)
	if err != nil {
		return links, response.Failed("page.more", page.More, err)
	}
	promised := page.More != "" && (jq.Text(more) == "true" || jq.Text(more) == "1")
	if page.More != "" && more == false || !promised && len(items) == 0 && (links.Resume != "" || page.Style.ByPosition()) {
		return links, nil
	}
	if links.Next, err = route.next(r, body, len(items)); err != nil {
		return links, err
	}
	if resumed := route.Resumed(links.Resume); promised && links.Next == nil && links.Resume != "" && resumed != route.From {
		links.Next = &resumed
	}
	if links.Next != nil && len(items) == 0 && *links.Next == route.From && (links.Resume != "" || page.Style.ByPosition()) {
		links.Next = nil // an empty page has not moved the position on
	}
	links.DeadEnd = promised && links.Next == nil
	links.ByPosition = links.Next != nil && route.byPosition(*links.Next, items)
	return links, nil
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
	next, err := locator("page.next", page.Next, r, body, route.InBody && page.Style == spec.PageCursor)
	if err != nil || next == "" {
		return nil, err
	}
	if page.Style == spec.PageCursor {
		return new(route.withCursor(next)), nil
	}
	return route.given(r, next)
}

// FollowLink returns the links of a 304, which has no body and so can name a next page only in its Link header.
func (route Route) FollowLink(r *response.Reader) (links Links, err error) {
	links.Next, err = route.link(r)
	links.ByPosition = links.Next != nil && route.byPosition(*links.Next, nil)
	return links, err
}

func (route Route) link(r *response.Reader) (*Position, error) {
	if r.Next == "" {
		return nil, nil
	}
	return route.given(r, r.Next)
}

func (route Route) given(r *response.Reader, reference string) (*Position, error) {
	url, err := route.checkURL(r, reference)
	if err != nil {
		return nil, err
	}
	return new(route.at(url)), nil
}

// checkURL resolves a URL that a server gave, and refuses one on an unknown origin. The origin that a redirect
// led to is allowed, because the credential is not sent there.
func (route Route) checkURL(r *response.Reader, reference string) (string, error) {
	url, err := weburl.Resolve(r.URL, reference)
	if err != nil {
		return "", fmt.Errorf("the next URL is not valid: %w", err)
	}
	if len(url) > MaxPositionBytes {
		return "", fmt.Errorf("a next URL of more than %d KiB is %w", MaxPositionBytes>>10, jq.ErrLimit)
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

// locator evaluates an expression that should give a cursor or URL. It returns "" if the expression gives null, false or something empty.
func locator(name, source string, r *response.Reader, body any, asJSON bool) (string, error) {
	if source == "" {
		return "", nil
	}
	value, err := r.Value(source, body)
	switch text := jq.Text(value); {
	case err != nil:
		return "", response.Failed(name, source, err)
	case value == false, text == "", asJSON && !jq.IsScalar(value) && len(text) == len("[]"):
		return "", nil
	case !jq.IsScalar(value) && !asJSON:
		return "", fmt.Errorf("%s gave a list or object, not a cursor or URL: %s gave %s", name, response.Quote(source), response.Shape(value))
	case len(text) > MaxPositionBytes:
		return "", fmt.Errorf("%s gave more than %d KiB, which is %w", name, MaxPositionBytes>>10, jq.ErrLimit)
	case asJSON:
		return string(jq.Encode(value)), nil
	default:
		return text, nil
	}
}
