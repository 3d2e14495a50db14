package response

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var (
	declaration      = regexp.MustCompile(`(?s)^(?:\s|<!--.*?-->)*<\?xml\s[^>]*>`)
	declaredEncoding = regexp.MustCompile(`\sencoding\s*=\s*["']([^"']*)["']`)
	charReference    = regexp.MustCompile(`&#(?:[0-9]+|x[0-9A-Fa-f]+);`)
)

// legalXML returns a document in UTF-8, with no declaration and with only the characters that XML allows.
func legalXML(body []byte) ([]byte, error) {
	head := declaration.Find(body[:min(len(body), 4096)])
	body = body[len(head):]
	if m := declaredEncoding.FindSubmatch(head); m != nil {
		encoding, name := charset.Lookup(string(m[1]))
		// A body that is valid UTF-8 has already been decoded. The exception is ISO-2022-JP, whose 7-bit bytes always look valid.
		if !utf8.Valid(body) || name == "iso-2022-jp" && bytes.IndexByte(body, 0x1b) >= 0 {
			if encoding == nil {
				return nil, fmt.Errorf("its encoding %.40q is unknown", m[1])
			}
			body, _ = encoding.NewDecoder().Bytes(body) // a byte that it cannot decode becomes U+FFFD
		}
	}
	return legalReferences(bytes.Map(legalRune, body)), nil
}

// legalRune returns r if XML allows it, and otherwise its replacement, or -1 to drop it.
func legalRune(r rune) rune {
	switch {
	case r == '\v' || r == '\f': // these separate words
		return ' '
	case r == 0 || r == 0xFFFE || r == 0xFFFF: // dropping NULs would make UTF-16 look like valid UTF-8
		return utf8.RuneError
	case r < ' ' && r != '\t' && r != '\n' && r != '\r':
		return -1
	}
	return r
}

// legalReferences repairs references to forbidden characters, such as &#8;. Inside CDATA they are plain text, so they are kept.
func legalReferences(body []byte) []byte {
	const opening, closing = "<![CDATA[", "]]>"
	out := make([]byte, 0, len(body))
	for len(body) > 0 {
		markup, _, _ := bytes.Cut(body, []byte(opening))
		out, body = append(out, charReference.ReplaceAllFunc(markup, legalReference)...), body[len(markup):]
		_, rest, _ := bytes.Cut(body, []byte(closing))
		out, body = append(out, body[:len(body)-len(rest)]...), rest
	}
	return out
}

func legalReference(reference []byte) []byte {
	digits, base := string(reference[2:len(reference)-1]), 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseInt(digits, base, 32)
	if r := rune(code); err == nil && legalRune(r) != r {
		return bytes.Map(legalRune, utf8.AppendRune(nil, r))
	}
	return reference
}
