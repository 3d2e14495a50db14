// Package text makes text from a user or an API safe to show.
package text

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line without the control characters that a terminal would act on.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// Clip returns Line(s), cut to about limit bytes with an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return Line(s)
	}
	return Line(strings.ToValidUTF8(s[:limit], "")) + "…"
}

// withoutHTMLEscapes undoes the escapes that encoding/json adds for HTML. The first pair passes over an escaped backslash.
var withoutHTMLEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// Value returns JSON as a Line for a person to read: a string without its quotes, and anything else as it was written.
func Value(value json.RawMessage) string {
	var unquoted string
	if json.Unmarshal(value, &unquoted) == nil {
		return Line(unquoted)
	}
	return Line(withoutHTMLEscapes.Replace(string(value)))
}
