package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

const (
	sheetWidth = 80
	labelWidth = 15
)

// sheet is a page of labelled rows, in which no text is a control code.
type sheet struct{ page strings.Builder }

// row wraps at spaces only, so that a URL or a header's name can be copied whole.
func (s *sheet) row(label, format string, args ...any) {
	line := fmt.Sprintf("%-*s", labelWidth-1, label)
	for i, word := range strings.Split(text.Line(fmt.Sprintf(format, args...)), " ") {
		if i > 0 && ansi.StringWidth(line+" "+word) > sheetWidth {
			s.page.WriteString(line + "\n")
			line = strings.Repeat(" ", labelWidth-1)
		}
		line += " " + word
	}
	s.page.WriteString(line + "\n")
}

// rowIf leaves out a row that has no value.
func (s *sheet) rowIf(label, value string) {
	if value != "" {
		s.row(label, "%s", value)
	}
}

func (s *sheet) gap() { s.page.WriteString("\n") }

func (s *sheet) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, s.page.String())
	return err
}

// clause is a phrase, or "" if it does not apply.
func clause(applies bool, format string, args ...any) string {
	if !applies {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// clauses joins the phrases that are not empty.
func clauses(separator string, phrases ...string) string {
	var kept []string
	for _, phrase := range phrases {
		if phrase != "" {
			kept = append(kept, phrase)
		}
	}
	return strings.Join(kept, separator)
}

func commaList[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, ", ")
}

func quantity[N int | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s%s", n, noun, clause(n != 1, "s"))
}
