package view

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	gutter = 2
	// No column is squeezed below leastColumn, and the last keeps lastColumn if the others can give it.
	leastColumn = 8
	lastColumn  = 20
)

// columns aligns rows by their width on screen. Unless width is 0, the widest columns are narrowed until the rows fit it.
func columns(rows [][]string, width int) []string {
	widths := make([]int, len(rows[0])-1) // The last column takes the rest.
	total := lastColumn
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
		total += widths[i] + gutter
	}
	for ; width > 0 && total > width && slices.Max(widths) > leastColumn; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, columnWidth := range widths {
			cell := fit(row[i], columnWidth)
			if i == 0 {
				cell = fitEnds(row[i], columnWidth)
			}
			line.WriteString(cell + strings.Repeat(" ", max(columnWidth+gutter-ansi.StringWidth(cell), 1)))
		}
		lines[n] = fit(line.String()+row[len(widths)], width)
	}
	return lines
}

func fit(words string, width int) string {
	if width == 0 {
		return words
	}
	return ansi.Truncate(words, width, "…")
}

// fitEnds cuts out the middle, as names tend to differ at their start or their end.
func fitEnds(name string, width int) string {
	over := ansi.StringWidth(name) - width
	if over <= 0 {
		return name
	}
	return ansi.Truncate(name, width/2, "…") + ansi.TruncateLeft(name, over+width/2, "")
}
