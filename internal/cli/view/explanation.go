package view

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

const (
	explanationWidth = 80
	labelWidth       = 15
)

// explanation is the labelled, wrapped rows in which a plan or a probe is shown. Control codes are taken out of its values.
type explanation struct{ strings.Builder }

// row wraps at spaces only, so that a URL or a header's name can be copied whole.
func (e *explanation) row(label, format string, args ...any) {
	line := fmt.Sprintf("%-*s", labelWidth-1, label)
	for i, word := range strings.Split(text.Line(fmt.Sprintf(format, args...)), " ") {
		if i > 0 && ansi.StringWidth(line+" "+word) > explanationWidth {
			e.WriteString(line + "\n")
			line = strings.Repeat(" ", labelWidth-1)
		}
		line += " " + word
	}
	e.WriteString(line + "\n")
}

// rowIf leaves out a row that has no value.
func (e *explanation) rowIf(label, value string) {
	if value != "" {
		e.row(label, "%s", value)
	}
}

func (e *explanation) blankLine() { e.WriteString("\n") }
