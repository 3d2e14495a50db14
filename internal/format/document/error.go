package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// Error is a mistake in a document, at a field such as "poll.every".
type Error struct {
	Path    string
	Line    int // It is 0 if the line is unknown.
	Message string
}

// Errorf returns an *Error for the field at path.
func Errorf(path, format string, args ...any) error {
	return &Error{Path: path, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	message := e.Message
	if e.Path != "" {
		message = e.Path + ": " + message
	}
	if e.Line > 0 {
		message = fmt.Sprintf("line %d: %s", e.Line, message)
	}
	return text.Clip(message, 1000)
}

// OneOf checks that the field at path is empty or holds one of the valid words.
func OneOf[Word ~string](path string, word Word, valid ...Word) error {
	if word == "" || slices.Contains(valid, word) {
		return nil
	}
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	return Errorf(path, "%q is not one of %s%s", word, strings.Join(names, ", "), DidYouMean(string(word), names))
}

// Join appends a field's name to the path of its parent.
func Join(path, name string) string {
	if path == "" || name == "" {
		return path + name
	}
	return path + "." + name
}
