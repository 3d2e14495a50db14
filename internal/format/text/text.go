// Package text makes text from a user or an API safe to show.
package text

import (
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

// Code returns s as a Markdown code span, in which no markup or link is live.
func Code(s string) string {
	s = strings.TrimSpace(strings.ReplaceAll(Line(s), "`", "'"))
	if s == "" {
		return ""
	}
	return "`" + s + "`"
}

// Unmarked returns Line(s) with a space for each character that could start markup or a link. It is
// for places that show text as Markdown in one view and as it is in another.
func Unmarked(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("\\`*~[]<>&|@", r) {
			return ' '
		}
		return r
	}, strings.NewReplacer("://", " ", "www.", "www ", "__", "_", "/_", "/ ", " _", " ").Replace(Line(s)))
}
