package paging

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

var (
	dotSegment = regexp.MustCompile(`^([^?#]*/)?\.\.?([/?#]|$)`)
	// missingPart matches marks with only punctuation around them. One beside a letter or digit is a mere prefix or suffix.
	missingPart     = regexp.MustCompile(`(^|[[:punct:]])` + jq.Missing + `+([[:punct:]]|$)`)
	optionalSegment = regexp.MustCompile(`(^|/)` + jq.Optional + `+([/.:;#]|$)`)
)

// LacksAPart reports whether an expression has built a URL from a field that is missing or empty. Without its ID, the URL
// of a job or an item is that of the whole list. A part that is written as optional may be anything but a whole path segment.
func LacksAPart(scope *jq.Scope, expression string, input, value any) bool {
	url, isText := value.(string)
	if !isText {
		return false
	}
	shown := scope.ShowMissing(expression, input, url)
	path, _, _ := strings.Cut(shown, "?")
	return optionalSegment.MatchString(path) || missingPart.MatchString(strings.ReplaceAll(shown, jq.Optional, ""))
}

// LinkOf returns the URL that a field's expression has built from an API's data, resolved against base.
// It must be on base's origin, or on one that allowed accepts.
func LinkOf(field, expression string, value any, base string, allowed func(origin string) bool) (string, error) {
	reference, isText := value.(string)
	if !isText || reference == "" || len(reference) > MaxPositionBytes {
		return "", fmt.Errorf("%s gave %s, not a URL of 1 to %d bytes", field, response.Shape(value), MaxPositionBytes)
	}
	if dotSegment.MatchString(reference) && !strings.Contains(expression, "./") { // @uri leaves dots as they are
		return "", fmt.Errorf(`%s gave a path with a "." or ".." in it, which would lead to another resource`, field)
	}
	url, err := weburl.Resolve(base, reference)
	var origin string
	if err == nil {
		origin, err = weburl.Origin(url)
	}
	if err == nil && !weburl.SameOrigin(url, base) && !allowed(origin) {
		err = fmt.Errorf("the URL is on %s, %w", origin, ErrOffOrigin)
	}
	if err != nil {
		return "", response.Failed(field, expression, err)
	}
	return url, nil
}
