package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/pollkeeper/pollkeeper/spec"
)

// JSON writes value as one indented document.
func JSON(w io.Writer, value any) error { return writeJSON(w, value, "  ") }

// Event writes an event as one line. It does so in a single write, so that a crash leaves only whole lines.
func Event(w io.Writer, value spec.Event) error { return writeJSON(w, value, "") }

func writeJSON(w io.Writer, value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(escapeControls(encoded.String()))
	return err
}

// escapeControls escapes the controls that JSON allows raw in a string, and a terminal obeys.
func escapeControls(encoded string) []byte {
	escaped := make([]byte, 0, len(encoded))
	for _, r := range encoded {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
