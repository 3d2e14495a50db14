package feed

import (
	"errors"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ExpandURL returns the URL of a listed item, or "" if it has none. Allowed says whether the spec's credential lists an origin.
func ExpandURL(w *spec.Watch, item any, allowed func(origin string) bool) (string, error) {
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	value, err := scope.Value(w.Expand.URL, item)
	if err == nil && paging.LacksAPart(scope, w.Expand.URL, item, value) {
		err = errors.New("a field that it reads is missing or empty; the listed item is " + response.Shape(item))
	}
	if err != nil || value == nil {
		return "", failedIf(err, "expand.url", w.Expand.URL)
	}
	return paging.LinkOf("expand.url", w.Expand.URL, value, w.URL, allowed)
}
