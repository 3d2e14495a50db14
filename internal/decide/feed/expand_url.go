package feed

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

var (
	// nullPart matches a path segment or a query value that is the word null.
	nullPart = regexp.MustCompile(`(^|[/=])null([/?&#:.]|$)`)
	// nullAsText matches that word inside a string of JSON or jq.
	nullAsText = regexp.MustCompile(`["/=]null\b`)
)

// ExpandURL returns the URL of a listed item, or "" if it has none. Allowed says whether the spec's credential lists an origin.
func ExpandURL(w *spec.Watch, item any, allowed func(origin string) bool) (string, error) {
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	value, err := scope.Value(w.Expand.URL, item)
	if url, isText := value.(string); err == nil && isText && lacksAPart(scope, w.Expand.URL, item, url) {
		err = errors.New("a field that it reads is missing or empty; the listed item is " + response.Shape(item))
	}
	if err != nil || value == nil {
		return "", failedIf(err, "expand.url", w.Expand.URL)
	}
	return paging.LinkOf("expand.url", w.Expand.URL, value, w.URL, allowed)
}

// lacksAPart reports whether a URL is built from a field that is missing or empty. Without its ID, an item's URL
// is that of the whole list, which would go out as the item.
func lacksAPart(scope *jq.Scope, expression string, item any, url string) bool {
	value, _ := scope.Value(jq.ShowMissing(expression), item)
	shown, _ := value.(string)
	switch {
	case !nullPart.MatchString(shown):
		return false
	case shown == url: // an ID may really be "null"
		return !nullAsText.MatchString(expression) && !nullAsText.Match(jq.Encode(item))
	}
	// If more than the nulls differ, the expression has tested for the empty field and taken another branch.
	return strings.ReplaceAll(shown, "null", "") == strings.ReplaceAll(url, "null", "")
}
