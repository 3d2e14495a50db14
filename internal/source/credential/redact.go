package credential

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

const (
	redacted = "REDACTED"
	// A shorter secret would match ordinary text too often.
	minRedactedBytes = 6
)

// Redact replaces the secret wherever data holds it: plain, or escaped for a URL,
// JSON or HTML. data itself is not changed. A nil token redacts nothing.
func (t *Token) Redact(data []byte) []byte {
	if t == nil {
		return data
	}
	for _, e := range t.echoes {
		if bytes.Contains(data, []byte(e.anchor)) {
			data = e.pattern.ReplaceAllLiteral(data, []byte(redacted))
		}
	}
	return data
}

// RedactString is Redact for a string.
func (t *Token) RedactString(text string) string {
	if t == nil {
		return text
	}
	for _, e := range t.echoes {
		if strings.Contains(text, e.anchor) {
			text = e.pattern.ReplaceAllLiteralString(text, redacted)
		}
	}
	return text
}

// echo finds a secret however it is escaped. Encoders disagree on which
// characters to escape, so each character is matched in all its spellings.
type echo struct {
	pattern *regexp.Regexp
	anchor  string // This is the longest part that no encoder escapes, for a quick first check.
}

func echoesOf(secrets ...string) []echo {
	var echoes []echo
	for _, secret := range secrets {
		if len(secret) < minRedactedBytes {
			continue
		}
		var pattern strings.Builder
		for i, r := range secret {
			pattern.WriteString(spellings(r, i == len(secret)-1))
		}
		e := echo{pattern: regexp.MustCompile(pattern.String())}
		for part := range strings.FieldsFuncSeq(secret, escapable) {
			if len(part) > len(e.anchor) {
				e.anchor = part
			}
		}
		echoes = append(echoes, e)
	}
	return echoes
}

func escapable(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

func spellings(r rune, last bool) string {
	if !escapable(r) {
		return string(r)
	}
	var inURL, inJSON string
	for _, b := range []byte(string(r)) {
		inURL += fmt.Sprintf("%%(?:25)*%02x", b) // A URL inside a URL is escaped again.
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		inJSON += fmt.Sprintf(`\\+u%04x`, unit) // So is JSON inside a JSON string.
	}
	inHTML := fmt.Sprintf("&(?:#0*%d|#x0*%x|[a-z]+);", r, r)
	literal := regexp.QuoteMeta(string(r))
	switch {
	case r == ' ':
		literal = `[ +]`
	case r == '\\' && last:
		literal = `\\?` + literal // More could take the backslash of an escape that follows the secret.
	case r == '\\' || r == '"' || r == '/':
		literal = `\\*` + literal
	}
	return "(?:(?i:" + inURL + "|" + inJSON + "|" + inHTML + ")|" + literal + ")"
}
