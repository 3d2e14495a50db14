package text

import (
	"encoding/json"
	"regexp"
	"strings"
)

// maxSummaryBytes leaves room for a word before a summary, within the 400 bytes that Temporal allows its payload.
const maxSummaryBytes = 320

// markup matches what Markdown could read as markup or a link, or replace with a typographic sign.
var markup = regexp.MustCompile("[][\\\\`*~<>&|@$^\"'(]|://|www\\.|mailto:|--|\\. ?\\.|\\d/\\d|(^|[^[:alnum:]])_|_($|[^[:alnum:]])")

// Code returns Line(s) as a Markdown code span, in which no markup or link is live.
func Code(s string) string {
	if s = strings.TrimSpace(Line(s)); s == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if fence != "`" {
		s = " " + s + " " // Markdown drops these, and they keep a backtick at either end apart from the fence.
	}
	return fence + s + fence
}

// Summary returns the start of s for the summary of a workflow or an activity. The Web UI shows that as Markdown
// in one view and as it is in another, so it is a code span only if it needs to be.
func Summary(s string) string {
	for limit := 150; ; limit -= 10 {
		summary := Clip(s, limit)
		if markup.MatchString(summary) {
			summary = Code(summary)
		}
		if stored, _ := json.Marshal(summary); len(stored) <= maxSummaryBytes { // a string always encodes
			return summary
		}
	}
}
