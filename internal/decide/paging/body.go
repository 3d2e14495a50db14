package paging

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxBodyBytes is far more than any query needs, and stops an expression that has run away.
const maxBodyBytes = 1 << 20

// Poll returns the request for the page at this position, with the spec's method and body, or a check's args. It evaluates an expression, so no workflow may call it.
func (p Position) Poll(e *spec.Endpoint, page spec.Page) (source.Request, *source.Error) {
	request := p.Get(e)
	if e.Method != spec.MethodPost {
		if e.Check != "" {
			request.Body = []byte(cmp.Or(e.Args, "null"))
		}
		return request, nil
	}
	if request.Method = string(e.Method); e.Body == "" {
		return request, nil
	}
	value, err := p.body(e.Body, page)
	text, isText := value.(string)
	if request.Body = []byte(text); !isText {
		request.Body, request.Headers = jq.Encode(value), withContentType(request.Headers, "application/json")
	}
	if len(request.Body) > maxBodyBytes {
		err = fmt.Errorf("it gave %d KiB, which is over the limit of %d KiB", len(request.Body)>>10, maxBodyBytes>>10)
	}
	if err != nil {
		return request, &source.Error{Kind: source.Refused, Message: response.Failed("body", e.Body, err).Error()}
	}
	return request, nil
}

func (p Position) body(expression string, page spec.Page) (any, error) {
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	for variable, formatted := range map[jq.Variable]string{jq.Since: p.Since, jq.Until: p.Until} {
		if formatted != "" {
			scope.Set(variable, formatted)
		}
	}
	cursor, _ := jq.Decode([]byte(p.Cursor)) // it is JSON, or empty for null
	if scope.Set(jq.Page, cursor); page.Style.ByPosition() {
		scope.Set(jq.Page, p.Count)
	}
	value, found, err := scope.Optional(expression, nil)
	if err == nil && (!found || value == nil) {
		err = errors.New("it gave nothing to send; its input is null, so write text in quotes, and use $page, $since and $until")
	}
	return value, err
}

func withContentType(headers map[string]string, contentType string) map[string]string {
	all := map[string]string{"Content-Type": contentType}
	for name := range headers {
		if strings.EqualFold(name, "Content-Type") {
			return headers
		}
	}
	maps.Copy(all, headers)
	return all
}
