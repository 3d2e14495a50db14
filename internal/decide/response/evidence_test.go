package response

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestAnErrorBodyIsShownAsPlainText(t *testing.T) {
	styles := "<style>" + strings.Repeat("p{color:red}", 5000) + "</style>"
	for name, tc := range map[string]struct{ body, want string }{
		"JSON":             {"{\n  \"error\": \"a < b\"\n}\n", `body: { "error": "a < b" }`},
		"terminal codes":   {"no\x1b[2J\x1b]0;title\a such\u202e\x07\r\nuser", "body: no such user"},
		"HTML":             {"<!doctype html>" + styles + `<script>if (a<b) x()</script><!-- c --><h1>Bad &amp; slow</h1><noscript><a href="x">why</a></noscript>`, "body: Bad & slow why"},
		"XML":              {`<?xml version="1.0"?><Error><Code>NoSuchKey</Code><M><![CDATA[it is gone]]></M></Error>`, "body: NoSuchKey it is gone"},
		"another charset":  {"ung\xfcltig", "body: ung ltig"},
		"gzip":             {"\x1f\x8b\x08\x00abc", "body: not text"},
		"binary":           {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01", "body: not text"},
		"empty":            {" \n", ""},
		"only markup":      {"<html>" + strings.Repeat("<div>", 1<<18), ""},
		"huge":             {strings.Repeat("é", 1<<20), "body: " + strings.Repeat("é", 100) + "…"},
		"a signed URL":     {"no https://u:p@files.test/a?sig=1 here", "body: no https://files.test/a here"},
		"across the limit": {strings.Repeat("x", 191) + " the-query-secret", "body: " + strings.Repeat("x", 191) + " REDACTED"},
	} {
		assert.Equal(t, tc.want, Evidence(source.Response{URL: "https://api.test/?api_key=the-query-secret", Status: 400, Body: []byte(tc.body)}), name)
	}
}

func TestOnlyAnErrorStatusHasItsBodyShown(t *testing.T) {
	for _, r := range []source.Response{{Status: 200}, {Status: 302}, {Status: 503, Answer: "starting"}} {
		r.Body = []byte("private")
		assert.Empty(t, Evidence(r))
	}
}

func TestABodyThatBrokeOffShowsNoPartOfACredential(t *testing.T) {
	r := source.Response{Status: 401, Body: []byte("bad key s3cr"), Truncated: true}
	assert.Equal(t, "body: bad key s3cr…", Evidence(r))
	r.CredentialOrigins = []string{"https://api.test"}
	assert.Equal(t, "body: bad key…", Evidence(r))
}

func TestRequestID(t *testing.T) {
	for _, name := range []string{"x-request-id", "request-id", "x-github-request-id", "x-amzn-requestid", "x-okta-request-id", "x-slack-req-id"} {
		headers := map[string]string{name: "req-17", "cf-ray": "of the proxy", "client-request-id": "our own"}
		assert.Equal(t, "request ID: req-17", RequestID(source.Response{Headers: headers}), name)
	}
	assert.Empty(t, RequestID(source.Response{Headers: map[string]string{"etag": "1"}}))
}
