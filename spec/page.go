package spec

import (
	"cmp"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// Page says how to read a list that comes in pages. Reading them in order, from the first to the last, is called a walk.
type Page struct {
	// Style is the kind of paging that the API uses. Default: link, which follows the Link header if there is one.
	Style PageStyle `json:"style,omitempty"`
	// Next is an expression for the next cursor or URL. Null or empty ends the walk.
	Next string `json:"next,omitempty"`
	// Param is the query parameter for the cursor, offset or page number. It may be left out if body uses $page.
	Param string `json:"param,omitempty"`
	// More is an expression that is false on the last page.
	More string `json:"more,omitempty"`
	// First is the first page number or offset. Default: 1 for number, 0 for offset.
	First *int `json:"first,omitempty"`
	// Resume is an expression for where the next poll starts: a cursor if param is set or body uses $page, or else a URL. Null keeps the previous value.
	Resume string `json:"resume,omitempty"`
	// ByPosition says whether pages are addressed by a count of rows or pages. Rows can then move between pages during a walk, so a watch reads
	// them again. Default: true for offset and number, false with resume, and otherwise inferred from the second page's URL.
	ByPosition *bool `json:"by_position,omitempty"`
}

// PageStyle is a kind of paging.
type PageStyle string

// The kinds of paging.
const (
	PageLink   PageStyle = "link"   // follow the Link header
	PageCursor PageStyle = "cursor" // send the value of next in the query parameter param
	PageURL    PageStyle = "url"    // follow the URL that next gives
	PageOffset PageStyle = "offset" // send the count of items so far in param
	PageNumber PageStyle = "number" // send the page's number in param
)

// ByPosition reports whether the style is offset or number, under which rows can move between pages during a walk.
func (s PageStyle) ByPosition() bool { return s == PageOffset || s == PageNumber }

func (p Page) withDefaults() Page {
	switch p.Style = cmp.Or(p.Style, PageLink); p.Style {
	case PageNumber:
		p.First = cmp.Or(p.First, new(1))
	case PageOffset:
		p.First = cmp.Or(p.First, new(0))
	}
	return p
}

// check expects defaults to be filled.
func (p Page) check(body string) error {
	inBody := jq.Uses(body, jq.Page)
	takesNext, takesParam := p.Style == PageCursor || p.Style == PageURL, p.Style == PageCursor || p.Style.ByPosition()
	return cmp.Or(
		document.OneOf("page.style", p.Style, PageLink, PageCursor, PageURL, PageOffset, PageNumber),
		expression("page.next", p.Next),
		expression("page.more", p.More),
		expression("page.resume", p.Resume),
		require(takesNext || p.Next == "", "page.next", "needs page.style cursor or url"),
		require(!takesNext || p.Next != "" || p.Resume != "", "page.next", "is required with page.style %s", p.Style),
		require(takesParam || p.Param == "" || p.Resume != "", "page.param", "needs page.style cursor, offset or number, or page.resume"),
		require(!takesParam || p.Param != "" || inBody, "page.param", "is required with page.style %s, unless body uses $page", p.Style),
		require(takesParam || !inBody || p.Resume != "", "body", "uses $page, which needs page.style cursor, offset or number, or page.resume"),
		require(p.First == nil || p.Style.ByPosition(), "page.first", "needs page.style offset or number"),
		require(p.First == nil || *p.First >= 0, "page.first", "must not be negative"),
		require(p.Resume == "" || !p.Style.ByPosition(), "page.resume", "needs page.style link, cursor or url"),
	)
}
