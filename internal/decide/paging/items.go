// Package paging finds a page's items and the position of the next page. It is pure.
package paging

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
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
	if value != nil {
		return nil, fmt.Errorf("items did not give an array: %s gave %s; point it at the list", response.Quote(source), response.Shape(value))
	}
	if present, _ := r.Value("path("+source+"\n) as $p | $p == [] or (getpath($p[:-1]) | has($p[-1]))", body); present != true {
		return nil, fmt.Errorf("the list is missing: items is %s, but the body is %s", response.Quote(source), response.Shape(body))
	}
	return nil, nil
}
