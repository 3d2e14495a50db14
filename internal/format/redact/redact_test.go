package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestText(t *testing.T) {
	r := For("https://api.test/x?key=k3y%2Bvalue&page_token=second-page&sig=a", map[string]string{"X-Api-Key": "in-a-header", "Accept": "text/plain"})
	for given, want := range map[string]string{
		"k3y+value or k3y%2Bvalue is not in-a-header":            "REDACTED or REDACTED is not REDACTED",
		"/x?X-Amz-Signature=abcdef12&since=2030-01-01":           "/x?X-Amz-Signature=REDACTED&since=2030-01-01",
		`{"access_token": "ab\"cdef", "url": "/x?sig=abcdef12"}`: `{"access_token": "REDACTED", "url": "/x?sig=REDACTED"}`,
	} {
		assert.Equal(t, want, r.Text(given))
	}
	for _, harmless := range []string{
		"a second-page of text/plain", "invalid token: expired", `{"token": "is required", "key": "PROJ-123", "nextPageToken": "abcdef12"}`,
	} {
		assert.Equal(t, harmless, r.Text(harmless))
	}
	assert.Equal(t, "REDACTED", r.Header("set-cookie", "a=b"))
	assert.Equal(t, "</x?token=REDACTED>; rel=next", r.Header("link", "</x?token=abcdef12>; rel=next"))
}
