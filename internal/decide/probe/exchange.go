package probe

import (
	"cmp"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/redact"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// redactedBodyBytes is how much of a body is redacted before the part to show is cut from it.
const redactedBodyBytes = 16 * maxShownBodyBytes

// Exchange is one request and what came of it, redacted.
type Exchange struct {
	Request Message       `json:"request"`
	Reply   *Message      `json:"reply,omitempty"`
	Error   string        `json:"error,omitempty"` // takes the place of Reply
	Took    spec.Duration `json:"took"`
}

// Message is a request or a reply.
type Message struct {
	Method     string            `json:"method,omitempty"` // of a request over HTTP
	URL        string            `json:"url,omitempty"`    // of a request, and of a reply that came after redirects
	Credential string            `json:"credential,omitempty"`
	HTTPStatus int               `json:"http_status,omitempty"`
	Answer     string            `json:"answer,omitempty"`
	Headers    map[string]string `json:"headers,omitempty"`
	Body       string            `json:"body,omitempty"` // its start, if it is text
	Bytes      int               `json:"bytes,omitempty"`
	Cut        bool              `json:"cut,omitempty"` // Body is not all of it
}

func exchangeOf(request source.Request, result Result, took time.Duration) Exchange {
	hide := redact.For(request.URL, request.Headers)
	x := Exchange{Request: messageOf(hide, request.Headers, request.Body), Took: spec.Duration(took.Round(time.Millisecond))}
	x.Request.URL, x.Request.Credential = hide.Text(request.URL), request.Credential
	if !weburl.IsCheck(request.URL) {
		x.Request.Method = cmp.Or(request.Method, string(spec.MethodGet))
	}
	if result.Failure != nil {
		x.Error = result.Failure.Message
		return x
	}
	got := result.Response
	if got.Conditional {
		for name, value := range map[string]string{"if-none-match": request.Validators.ETag, "if-modified-since": request.Validators.LastModified} {
			if value != "" {
				x.Request.Headers[name] = value
			}
		}
	}
	x.Reply = new(messageOf(hide, got.Headers, response.WholeWords(got)))
	x.Reply.HTTPStatus, x.Reply.Answer, x.Reply.Cut = got.HTTPStatus(), got.Answer, x.Reply.Cut || got.Truncated || got.Unfinished
	if asked, _, _ := strings.Cut(request.URL, "#"); got.URL != asked {
		x.Reply.URL = hide.Text(redact.For(got.URL, nil).Text(got.URL))
	}
	return x
}

func messageOf(hide redact.Redactor, headers map[string]string, body []byte) Message {
	m := Message{Headers: map[string]string{}, Bytes: len(body), Cut: true}
	for name, value := range headers {
		m.Headers[strings.ToLower(name)] = hide.Header(name, value)
	}
	if response.IsText(body) {
		shown := hide.Text(string(body[:min(len(body), redactedBodyBytes)]))
		m.Body = strings.ToValidUTF8(shown[:min(len(shown), maxShownBodyBytes)], "")
		m.Cut = len(shown) > maxShownBodyBytes || len(body) > redactedBodyBytes
	}
	return m
}
