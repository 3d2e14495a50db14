package cli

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
)

const (
	maxLineBytes = 1 << 20
	// readAhead is the most lines held in memory, and so the most in one push.
	readAhead = 256
)

// itemLine is an item of the input, or the fault that ends the input.
type itemLine struct {
	number int
	item   json.RawMessage
	fault  error
}

// readItems sends each item as soon as its line is complete, and closes the channel after the last.
func readItems(ctx context.Context, input io.Reader) <-chan itemLine {
	lines := make(chan itemLine, readAhead)
	send := func(line itemLine) bool {
		select {
		case lines <- line:
			return line.fault == nil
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
			send(itemLine{fault: usagef("line %d is over the limit of %d KiB for an item; send less of it", number, maxLineBytes>>10)})
		} else if err != nil {
			send(itemLine{fault: fmt.Errorf("reading line %d: %w", number, err)})
		}
	}()
	return lines
}

func parseItem(number int, text []byte) itemLine {
	line := itemLine{number: number}
	if !utf8.Valid(text) {
		line.fault = usagef("line %d is not UTF-8", number)
	} else if err := json.Unmarshal(text, &line.item); err != nil {
		line.fault = usagef(`line %d is not JSON (%w); push takes one item a line, as "jq -c" writes them`, number, err)
	}
	return line
}
