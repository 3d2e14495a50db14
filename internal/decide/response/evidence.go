package response

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/redact"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

const (
	maxExcerptBytes   = 200
	maxRequestIDBytes = 80
	// redactedBytes is how much of a body is redacted before the excerpt is cut from it. Any secret that begins in the excerpt ends within it.
	redactedBytes = 8 << 10
)

// otherIDHeaders name a request where no header ends in "request-id". A proxy's comes last, as the API's own support cannot look it up.
var otherIDHeaders = []string{"x-slack-req-id", "x-vercel-id", "audit-id", "x-guploader-uploadid", "x-correlation-id", "cf-ray"}

// Evidence returns what helps a person to understand a response that was of no use: the start of its body, and its request ID.
// Only an error status has its body shown, since any other body is data, which may be private.
func Evidence(r source.Response) string { return text.Clauses(excerpt(r), RequestID(r)) }

// RequestID returns the part of Evidence that gives the ID by which the vendor knows the request, or "".
func RequestID(r source.Response) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Headers)), func(name string) bool {
		return !strings.HasSuffix(name, "request-id") && !strings.HasSuffix(name, "requestid") || strings.Contains(name, "client")
	})
	for _, name := range slices.Concat([]string{"request-id", "x-request-id", "x-ms-request-id"}, names, otherIDHeaders) {
		if id := strings.TrimSpace(r.Headers[name]); id != "" {
			return "request ID: " + text.Clip(id, maxRequestIDBytes)
		}
	}
	return ""
}

func excerpt(r source.Response) string {
	if r.HTTPStatus() < 400 {
		return ""
	}
	if !IsText(r.Body) {
		return "body: not text"
	}
	words := plainText(WholeWords(r), r.Headers["content-type"], redactedBytes)
	if words = weburl.Scrub(redact.For(r.URL, r.RequestHeaders).Text(words)); words == "" {
		return ""
	}
	if r.Truncated {
		words += "…"
	}
	return "body: " + text.Clip(words, maxExcerptBytes)
}

// WholeWords returns a body as far as it may be shown. One that broke off may end in half of a credential, which redaction cannot recognise.
func WholeWords(r source.Response) []byte {
	if !r.Truncated || len(r.CredentialOrigins) == 0 {
		return r.Body
	}
	return r.Body[:bytes.LastIndexAny(r.Body, " \t\r\n")+1]
}
