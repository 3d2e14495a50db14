package view

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// List writes a table with a row for each run.
func (s Screen) List(runs []spec.Summary, now time.Time) error {
	var rows strings.Builder
	rows.WriteString("ID\tKIND\tSTATUS\tAGE\tDESCRIPTION\n")
	for _, run := range runs {
		cells := []string{run.ID, string(run.Kind), standing(run), span(now.Sub(run.StartedAt).Round(time.Second)), run.Description}
		for i, cell := range cells {
			cells[i] = text.Line(cell)
		}
		rows.WriteString(strings.Join(cells, "\t") + "\n")
	}
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, rows.String()); err != nil {
		return err
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(s.Out, footnotes(runs))
	return err
}

// footnotes say why runs need attention, which is too long for a column.
func footnotes(runs []spec.Summary) string {
	var notes []string
	for _, run := range runs {
		if run.Unhealthy != "" {
			notes = append(notes, text.Line(run.ID+" is unhealthy: "+run.Unhealthy))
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

func standing(run spec.Summary) string {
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
