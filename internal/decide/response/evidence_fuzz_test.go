package response

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func FuzzEvidence(f *testing.F) {
	f.Add([]byte("<p>a&#27;[2J&#x202e;\xff</p>"), "id\x1b")
	f.Fuzz(func(t *testing.T, body []byte, id string) {
		shown := Evidence(source.Response{Status: 500, Body: body, Headers: map[string]string{"x-request-id": id}})
		assert.True(t, utf8.ValidString(shown))
		assert.False(t, strings.ContainsFunc(shown, unicode.IsControl), shown)
		assert.Less(t, len(shown), 500)
	})
}
