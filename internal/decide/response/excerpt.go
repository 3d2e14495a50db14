package response

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

const (
	// maxScannedBytes reaches past the styles and scripts with which an error page may begin.
	maxScannedBytes = 256 << 10
	// sniffedBytes is how much of a body decides whether it is text.
	sniffedBytes = 512
)

var (
	markupStart = regexp.MustCompile(`^\s*<[a-zA-Z!?]`)
	// terminalCode matches the commonest escape sequences whole, so that none leaves its letters behind.
	terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|\x1b\][^\a\x1b]*(\a|\x1b\\)`)
)

// IsText reports whether a body begins as text does. A few stray bytes, as of another charset, do not count against it.
func IsText(body []byte) bool {
	start, odd := body[:min(len(body), sniffedBytes)], 0
	for _, r := range string(start) {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) && r != '\x1b' {
			odd++
		}
	}
	return !IsGzip(body) && odd <= 3+len(start)/10
}

// plainText returns at least the first so many bytes of a body's words, on one line and without markup or control characters.
// Whatever it takes out leaves a space, or else the parts of a secret could join up after they had escaped redaction.
func plainText(body []byte, contentType string, wanted int) string {
	body = bytes.TrimSpace(body[:min(len(body), maxScannedBytes)])
	isJSON := bytes.HasPrefix(body, []byte("{"))
	if !isJSON && (strings.Contains(contentType, "html") || markupStart.Match(body[:min(len(body), sniffedBytes)])) {
		body = withoutMarkup(body, wanted)
	}
	var line strings.Builder
	unprintable := func(r rune) bool { return r == ' ' || r == utf8.RuneError || !unicode.IsPrint(r) }
	if bytes.IndexByte(body, '\x1b') >= 0 {
		body = terminalCode.ReplaceAll(body, []byte(" "))
	}
	for word := range bytes.FieldsFuncSeq(body, unprintable) {
		line.WriteByte(' ')
		if line.Write(word[:min(len(word), wanted)]); line.Len() > wanted {
			break
		}
	}
	return strings.TrimSpace(line.String())
}

// withoutMarkup returns about the first so many bytes of the text of HTML or XML.
func withoutMarkup(body []byte, wanted int) (words []byte) {
	tokens, hidden := html.NewTokenizer(bytes.NewReader(body)), false
	tokens.AllowCDATA(true)
	for len(words) < wanted {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return words
		case html.TextToken:
			if part := bytes.TrimSpace(tokens.Text()); !hidden && len(part) > 0 {
				words = append(append(words, part...), ' ')
			}
		default:
			name, _ := tokens.TagName()
			if hidden = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style"); !hidden {
				tokens.NextIsNotRawText() // or the tags inside a noscript would pass for text
			}
		}
	}
	return words
}
