package view

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Pushed writes what became of the items that a watch took.
func (s Screen) Pushed(items int, pushed spec.Pushed) error {
	words := fmt.Sprintf("%s: %d new, %s", count(items, 0, "item"), pushed.Events, count(pushed.Duplicates, 0, "duplicate"))
	if dropped := items - pushed.Events - pushed.Duplicates; dropped > 0 {
		words += fmt.Sprintf(", %d left out by select, changes or start", dropped)
	}
	_, err := fmt.Fprintln(s.Out, words)
	return err
}

// Step writes what is done to one run.
func (s Screen) Step(action, id string) error {
	_, err := fmt.Fprintf(s.Out, "%-6s %s\n", action, text.Line(id))
	return err
}
