package input

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

const (
	maxLineBytes = 1 << 20
	// ReadAhead is the most lines kept in memory, and so the most in one push.
	ReadAhead = 256
)

// Line is an item of the input, or the error that ends the input.
type Line struct {
	Number int
	Item   json.RawMessage
	Err    error
}

// ReadLines sends each item as soon as its line is complete, and closes the channel after the last.
func ReadLines(ctx context.Context, input io.Reader) <-chan Line {
	lines := make(chan Line, ReadAhead)
	send := func(line Line) bool {
		select {
		case lines <- line:
			return line.Err == nil
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(nil, maxLineBytes)
		number := 1
		for ; scanner.Scan(); number++ {
			if text := bytes.TrimSpace(scanner.Bytes()); len(text) > 0 && !send(parseItem(number, text)) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			send(Line{Err: exit.Usagef("line %d is over the limit of %d KiB for an item; send less of it", number, maxLineBytes>>10)})
		} else if err != nil {
			send(Line{Err: fmt.Errorf("reading line %d: %w", number, err)})
		}
	}()
	return lines
}

func parseItem(number int, text []byte) Line {
	line := Line{Number: number}
	if !utf8.Valid(text) {
		line.Err = exit.Usagef("line %d is not UTF-8", number)
	} else if err := json.Unmarshal(text, &line.Item); err != nil {
		line.Err = exit.Usagef(`line %d is not JSON (%w); push takes one item a line, as "jq -c" writes them`, number, err)
	}
	return line
}
