package view

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// List writes a table with a row for each run.
func (s Screen) List(runs []spec.Summary, now time.Time) error {
	rows := [][]string{{"ID", "KIND", "STATUS", "AGE", "DESCRIPTION"}}
	for _, run := range runs {
		rows = append(rows, []string{run.ID, string(run.Kind), statusWords(run), durationWords(now.Sub(run.StartedAt).Round(time.Second)), run.Description})
	}
	return s.write(table(rows) + footnotes(runs))
}

// Presets writes a table with a row for each preset.
func (s Screen) Presets(presets []spec.Preset) error {
	rows := [][]string{{"NAME", "KIND", "DESCRIPTION"}}
	for _, preset := range presets {
		rows = append(rows, []string{preset.Name, string(preset.Kind), preset.Description})
	}
	return s.write(table(rows))
}

func table(rows [][]string) string {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, gutter, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = text.Line(cell)
		}
		_, _ = fmt.Fprintln(aligned, strings.Join(cells, "\t")) // Writing to a Builder cannot fail.
	}
	_ = aligned.Flush()
	return out.String()
}

// footnotes say why runs need attention, which is too long for a column.
func footnotes(runs []spec.Summary) string {
	var notes []string
	for _, run := range runs {
		if run.Unhealthy != "" {
			notes = append(notes, text.Line(run.ID+" is unhealthy: "+run.Unhealthy+clause(!run.Running, `; "receipt" says why`)))
		}
		if run.Running && run.Advice != "" {
			notes = append(notes, text.Line(fmt.Sprintf(`%s has advice: move to webhooks (%s); "status" has the counts`, run.ID, run.Advice)))
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return "\n" + strings.Join(notes, "\n") + "\n"
}

func statusWords(run spec.Summary) string {
	switch {
	case run.Outcome != "":
		return fmt.Sprintf("%s (%s)", run.Outcome, run.Reason)
	case !run.Running:
		return "closed with no receipt"
	case run.Paused && run.Unhealthy != "":
		return "paused, unhealthy"
	case run.Paused:
		return "paused"
	case run.Unhealthy != "":
		return "unhealthy"
	case run.Kind == spec.KindWatch:
		return "watching"
	case run.Kind == spec.KindGroup:
		return "waiting"
	case run.Class == "":
		return "nothing seen yet"
	}
	return stateWords(run.Class, run.State)
}
