package paging

import (
	"strconv"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxShownValueBytes = 60

// Describe says, for a message, which range of time and which page the position asks for. Index is the page's
// place in its walk, from 0. It shows no other part of the query, which may hold a secret.
func (p Position) Describe(page spec.Page, since spec.Since, index int) string {
	sent := func(param, variable, inBody string) string {
		if param != "" {
			if value := weburl.Param(p.URL, param); value != "" {
				return "sent " + text.Clip(param, maxShownValueBytes) + "=" + text.Clip(value, maxShownValueBytes)
			}
		}
		if inBody == "" {
			return ""
		}
		return "sent " + variable + "=" + text.Clip(inBody, maxShownValueBytes)
	}
	var place string
	if index > 0 {
		place = "page " + strconv.Itoa(index+1) + " of the list"
	}
	return text.Clauses(sent(since.Param, "$since", p.Since), sent(since.UntilParam, "$until", p.Until), sent(page.Param, "$page", p.Cursor), place)
}
