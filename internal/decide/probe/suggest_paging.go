package probe

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	nextURLNames = "nexturl nextlink odatanextlink nextpageurl nextpageuri nextrecordsurl next nextpage"
	moreNames    = "hasmore hasnextpage hasnext more moreresults"
)

// cursorParams pairs the usual field names of a cursor with the query parameter in which it is usually sent back.
func cursorParams() [][2]string {
	return [][2]string{
		{"nextcursor", "cursor"}, {"nextpagetoken", "pageToken"}, {"nexttoken", "next_token"}, {"continuationtoken", "continuationToken"},
		{"endcursor after", "after"}, {"nextoffset", "offset"}, {"nextpage", "page"}, {"cursor next", "cursor"},
	}
}

var urlStart = regexp.MustCompile(`^(https?://|/|\?)`)

func (s *suggester) choosePaging(list field, key string) {
	if weburl.NextLink(s.raw.Headers["link"]) != "" {
		s.note("The Link header leads to the next page, and is followed by default.")
		s.setAll("page", pageOf(spec.PageLink))
		return
	}
	more, hasMore := named(s.fields, moreNames, func(f field) bool { return f.value == true || f.value == false })
	page := s.givenPaging()
	if page == nil {
		page = s.numberedPaging()
	}
	if page == nil && hasMore && key != "." {
		page = pageOf(spec.PageCursor)
		page.note("A guess: there is no cursor, so the last item's key stands for one.")
		page.set("next", list.expression()+" | last | "+key)
		s.guessParam(page, "starting_after")
	}
	if page == nil {
		s.note("No next page was found. If the API has pages, add page, or only the first", "is read.")
		return
	}
	if hasMore {
		page.set("more", more.expression())
	}
	s.setAll("page", page)
}

func pageOf(style spec.PageStyle) *draft { return draftOf("style", string(style)) }

// givenPaging finds a next URL or cursor in the body. If its value is null, only its name shows which of the two it is.
func (s *suggester) givenPaging() *draft {
	isURL := func(f field) bool { return urlStart.MatchString(jq.Text(f.value)) }
	next, found := named(s.fields, nextURLNames, isURL)
	if !found {
		next, found = named(s.fields, "href url link", func(f field) bool { return isURL(f) && among(field{path: f.parents()}.name(), "next") })
	}
	if found {
		return followURL(next)
	}
	isCursor := func(f field) bool { return jq.IsScalar(f.value) && f.value != true && f.value != false }
	if page := s.cursorPaging(isCursor); page != nil {
		return page
	}
	if next, found := named(s.fields, nextURLNames, func(f field) bool { return f.value == nil && !among(f.name(), "nextpage") }); found {
		s.note("There is one page for now; that the next one comes as a URL is a guess.")
		return followURL(next)
	}
	return s.cursorPaging(func(f field) bool { return f.value == nil })
}

func followURL(next field) *draft {
	page := pageOf(spec.PageURL)
	page.set("next", next.expression())
	return page
}

func (s *suggester) cursorPaging(fits func(field) bool) *draft {
	for _, pair := range cursorParams() {
		if cursor, found := named(s.fields, pair[0], fits); found {
			page := pageOf(spec.PageCursor)
			page.set("next", cursor.expression())
			s.guessParam(page, pair[1])
			return page
		}
	}
	return nil
}

// numberedPaging recognises paging by offset or page number from the counts in the body.
func (s *suggester) numberedPaging() *draft {
	isNumber := func(f field) bool { _, ok := f.value.(json.Number); return ok }
	if offset, found := named(s.fields, "offset startat skip", isNumber); found {
		page := pageOf(spec.PageOffset)
		s.guessParam(page, offset.name())
		return page
	}
	current, found := named(s.fields, "page currentpage pagenumber", isNumber)
	if _, counted := named(s.fields, "totalpages pagecount lastpage", isNumber); !found && !counted {
		return nil
	}
	page := pageOf(spec.PageNumber)
	s.guessParam(page, "page")
	if jq.Text(current.value) == "0" {
		page.setNumber("first", "0")
	}
	return page
}

// guessParam prefers a parameter that the URL already has.
func (s *suggester) guessParam(page *draft, usual string) {
	spellings := []string{"cursor", "pageToken", "page_token", "next_token", "nextToken", "after", "starting_after"}
	inURL := slices.IndexFunc(spellings, func(name string) bool { return weburl.Param(s.request.URL, name) != "" })
	if inURL >= 0 && slices.Contains(spellings, usual) {
		usual = spellings[inURL]
	}
	if !identifier.MatchString(usual) {
		usual = plain(usual)
	}
	page.note("This parameter's name is a guess: check it against the API's docs.")
	page.set("param", usual)
}
