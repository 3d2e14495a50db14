package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	chartWidth, barLeft, barSpan = 760, 230, 340
	lineHeight                   = 24
	workerColour, serverColour   = "#0b5cad", "#f0a43c"
)

// chart draws CPU a poll as bars, with one panel and one scale for each case that compares all the loops.
func (rs rows) chart() string {
	var parts []string
	draw := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	bar := func(x float64, y int, width float64, colour string) {
		draw(`<rect x="%.1f" y="%d" width="%.1f" height="16" fill="%s"/>`, x, y-13, width, colour)
	}
	y := 28
	draw(`<text x="16" y="%d" font-size="16" font-weight="bold">CPU a poll</text>`, y)
	bar(barLeft, y, 16, workerColour)
	bar(barLeft+90, y, 16, serverColour)
	draw(`<text x="%d" y="%d">worker</text><text x="%d" y="%[2]d">Temporal server</text>`, barLeft+22, y, barLeft+112)
	for _, name := range []string{caseMain, caseSmall, caseSlow} {
		panel := slices.DeleteFunc(rs.of(name), func(r row) bool { return r.Skipped != "" })
		var longest float64
		for _, r := range panel {
			longest = max(longest, r.full().cpu())
		}
		if longest == 0 {
			continue
		}
		y += lineHeight * 3 / 2
		draw(`<text x="16" y="%d" font-weight="bold">%s</text>`, y, headings[name])
		for _, r := range panel {
			y += lineHeight
			worker, server := barSpan*r.full().WorkerMS/longest, barSpan*r.full().ServerMS/longest
			draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, barLeft-8, y, titles[r.Loop])
			bar(barLeft, y, worker, workerColour)
			bar(barLeft+worker, y, server, serverColour)
			draw(`<text x="%.1f" y="%d">%.2f ms, %.0f%% of polls held</text>`, barLeft+worker+server+6, y, r.full().cpu(), 100*r.Share)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>CPU a poll, for each way of polling</title>
<rect width="100%%" height="100%%" fill="#fff"/>
%s
</svg>
`, chartWidth, y+lineHeight, strings.Join(parts, "\n"))
}
