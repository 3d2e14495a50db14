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
	request.Method = string(e.Method)
	return WithBody(request, "body", e.Body, func(scope *jq.Scope) { p.setVariables(scope, page) })
}

func (p Position) setVariables(scope *jq.Scope, page spec.Page) {
	for variable, formatted := range map[jq.Variable]string{jq.Since: p.Since, jq.Until: p.Until} {
		if formatted != "" {
			scope.Set(variable, formatted)
		}
	}
	scope.SetJSON(jq.Job, p.Kept)
	if scope.SetJSON(jq.Page, p.Cursor); page.Style.ByPosition() {
		scope.Set(jq.Page, p.Count)
	}
}

// WithBody returns the request with the body that a field's expression gives, if it has one. Text is sent as it is, and anything else as JSON.
func WithBody(request source.Request, field, expression string, setVariables func(*jq.Scope)) (source.Request, *source.Error) {
	if expression == "" {
		return request, nil
	}
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	setVariables(scope)
	value, err := scope.Value(expression, nil)
	text, isText := value.(string)
	if request.Body = []byte(text); !isText {
		request.Body, request.Headers = jq.Encode(value), withContentType(request.Headers, "application/json")
	}
	switch {
	case err != nil:
	case value == nil:
		err = errors.New("it gave nothing to send; its input is null, so write text in quotes, and use the field's variables")
	case len(request.Body) > maxBodyBytes:
		err = fmt.Errorf("it gave %d KiB, which is over the limit of %d KiB", len(request.Body)>>10, maxBodyBytes>>10)
	default:
		return request, nil
	}
	return request, &source.Error{Kind: source.Refused, Message: response.Failed(field, expression, err).Error()}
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
