// Package view writes receipts, statuses and progress for people and for programs.
// Text from a user or an API never reaches a terminal as a control code.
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
func JSON(w io.Writer, value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(escapeControls(encoded.String()))
	return err
}

// Events writes one event a line, each in a write of its own, so that a crash leaves whole lines.
func Events(w io.Writer, events []spec.Event) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	for _, event := range events {
		line.Reset()
		if err := encoder.Encode(event); err != nil {
			return err
		}
		if _, err := w.Write(escapeControls(line.String())); err != nil {
			return err
		}
	}
	return nil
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
