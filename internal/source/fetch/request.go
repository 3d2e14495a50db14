package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

func (c *chain) newRequest(ctx context.Context, h hop) (*http.Request, error) {
	target := h.url
	if h.authorized && c.token.Param != "" {
		target = weburl.SetParam(target, c.token.Param, c.token.Value)
	}
	request, err := http.NewRequestWithContext(ctx, c.method(), target, bytes.NewReader(c.request.Body))
	if err != nil {
		return nil, errors.New("not a valid URL")
	}
	request.URL.RawQuery = escapeUnsendable(request.URL.RawQuery)
	request.Header.Set("User-Agent", "pollkeeper")
	request.Header.Set("Accept", "*/*")
	request.Header.Set("Accept-Encoding", "gzip, deflate, br, zstd")
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if err := c.addOwnHeaders(request, h); err != nil {
		return nil, err
	}
	if v := c.request.Validators; v.AppliesTo(h.url) {
		setIfGiven(request.Header, "If-None-Match", v.ETag)
		setIfGiven(request.Header, "If-Modified-Since", v.LastModified)
	}
	if h.authorized && c.token.Header != "" {
		request.Header.Set(c.token.Header, c.token.Value)
	}
	c.cookies.addTo(h, request)
	return request, nil
}

// addOwnHeaders adds the caller's headers. A Host header is sent only to the chain's first origin.
func (c *chain) addOwnHeaders(request *http.Request, h hop) error {
	for name, value := range c.request.Headers {
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("header %q holds a character that HTTP does not allow", name)
		case !strings.EqualFold(name, "Host"):
			request.Header.Set(name, value)
		case h.origin == c.firstOrigin:
			request.Host = value
		}
	}
	return nil
}

func setIfGiven(header http.Header, name, value string) {
	if value != "" {
		header.Set(name, value)
	}
}

// escapeUnsendable escapes what people type in a query but a request line cannot
// carry. net/url does so only for the path.
func escapeUnsendable(query string) string {
	var out strings.Builder
	out.Grow(len(query))
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

func withoutUser(raw string) string {
	if !strings.Contains(raw, "@") {
		return raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.User == nil {
		return raw
	}
	u.User = nil
	return u.String()
}
