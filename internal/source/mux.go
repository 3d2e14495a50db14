package source

import (
	"context"
	"strings"
)

// Mux is a Source that passes each request to the one for its URL's scheme.
type Mux map[string]Source

// Do implements Source.
func (m Mux) Do(ctx context.Context, request Request) (Response, *Error) {
	scheme, _, _ := strings.Cut(request.URL, ":")
	if source, ok := m[strings.ToLower(scheme)]; ok {
		return source.Do(ctx, request)
	}
	return Response{}, &Error{Kind: Refused, Message: "this worker has no source for the URL's scheme"}
}
