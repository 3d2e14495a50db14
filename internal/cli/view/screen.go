// Package view writes receipts, statuses, progress, plans and probes for people and for programs. Text from a user or an API
// never reaches a terminal as a control code.
package view

import (
	"io"
	"os"

	"golang.org/x/term"
)

const defaultWidth, defaultHeight = 80, 24

// Screen is an output and what it can do. With only Out set, it is a file or a pipe.
type Screen struct {
	Out io.Writer
	// Width and Height give the terminal's columns and lines. They are nil where a line cannot be redrawn.
	Width, Height func() int
	Color         bool
}

// Detect finds out whether w is a terminal, honouring TERM=dumb and NO_COLOR.
func Detect(w io.Writer) Screen {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return Screen{Out: w}
	}
	return Screen{Out: w, Color: os.Getenv("NO_COLOR") == "", Width: func() int {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
		return defaultWidth
	}, Height: func() int {
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > 0 {
			return height
		}
		return defaultHeight
	}}
}

type color string

const (
	red    color = "\x1b[1;31m"
	green  color = "\x1b[1;32m"
	yellow color = "\x1b[1;33m"
	cyan   color = "\x1b[1;36m"
)

func (s Screen) paint(c color, words string) string {
	if !s.Color {
		return words
	}
	return string(c) + words + "\x1b[0m"
}

func (s Screen) write(words string) error {
	_, err := io.WriteString(s.Out, words)
	return err
}
