// Package paging finds a page's items and the position of the next page. It is pure.
package paging

import (
	"fmt"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxItemBytes bounds the compressed items of a watch's page, or of all the pages of a wait.
	MaxItemBytes = 512 << 10
	// MaxPositionBytes bounds a cursor or URL. Positions are stored in history, several at a time.
	MaxPositionBytes = 8 << 10
)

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
		return nil, response.Failed("items", source, err)
	}
	if items, ok := value.([]any); ok {
		return items, nil
	}
	if r.Format() == spec.FormatXML {
		return elements(source, r, body, value)
	}
	if value != nil {
		return nil, fmt.Errorf("items did not give an array: %s gave %s; point it at the list", response.Quote(source), response.Shape(value))
	}
	if present, _ := r.Value("path("+source+"\n) as $p | $p == [] or (getpath($p[:-1]) | has($p[-1]))", body); present != true {
		return nil, missing(source, "the body", body)
	}
	return nil, nil
}

func missing(source, where string, found any) error {
	return fmt.Errorf("the list is missing: items is %s, but %s is %s", response.Quote(source), where, response.Shape(found))
}

// elements returns a list of one or none, which XML does not mark as a list. It is empty if its parent element is there,
// unless the parent holds an error, or elements whose name suggests that the expression misspells it.
func elements(source string, r *response.Reader, body, lone any) ([]any, error) {
	if lone != nil {
		return []any{lone}, nil
	}
	found, _ := r.Value("path("+source+"\n) as $p | select(getpath($p[:-2]) | has($p[:-1][-1] // $p[0])) | [getpath($p[:-1]), $p[-1]]", body)
	pair, _ := found.([]any)
	if len(pair) != 2 {
		return nil, missing(source, "the body", body)
	}
	children, _ := pair[0].(map[string]any)
	wanted, _ := pair[1].(string)
	stem := func(name string) string { return strings.TrimSuffix(strings.ToLower(name), "s") }
	for name, child := range children {
		if child != nil && child != "0" && child != "false" && (stem(name) == stem(wanted) || stem(name) == "error" || stem(name) == "fault") {
			return nil, missing(source, "its parent", children)
		}
	}
	return []any{}, nil
}
