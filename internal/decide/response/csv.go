package response

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Separators are the characters that CSV files commonly have between their fields.
const Separators = ",;\t|"

var (
	// headerLine matches up to the first line break that is outside quotes.
	headerLine = regexp.MustCompile(`^(?:"[^"]*"|[^\n])*`)
	quotedText = regexp.MustCompile(`"[^"]*"`)
)

func weighCSV(body []byte, separator string) int64 {
	rows, fields := bytes.Count(body, []byte("\n")), bytes.Count(body, []byte(cmp.Or(separator, ",")))
	return 2*int64(len(body)) + objectWeight*int64(rows) + 2*valueWeight*int64(fields)
}

// decodeCSV returns an object of strings for each row after the header. An empty separator means a comma.
func decodeCSV(body []byte, separator string) (any, error) {
	if err := checkHeaderLine(body, separator); err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(body))
	reader.Comma, _ = utf8.DecodeRuneInString(cmp.Or(separator, ","))
	reader.FieldsPerRecord = -1
	var names []string
	rows := []any{}
	for {
		fields, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF) && names == nil:
			return nil, errors.New("the body is empty, and CSV needs a header row")
		case errors.Is(err, io.EOF) && len(rows) == 0 && len(names) == 1 && strings.Contains(names[0], " "):
			return nil, fmt.Errorf("the body looks like a message, not CSV: %.100q", names[0])
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, fmt.Errorf("the body is not CSV: %w", err)
		}
		switch line, _ := reader.FieldPos(0); {
		case !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" }):
			// A spreadsheet saves an empty row as separators alone.
		case slices.ContainsFunc(fields, func(field string) bool { return !utf8.ValidString(field) }):
			return nil, fmt.Errorf("line %d of the CSV is not UTF-8, and its Content-Type names no other charset", line)
		case names == nil:
			if names, err = columnNames(fields); err != nil {
				return nil, err
			}
		case len(fields) != len(names):
			return nil, fmt.Errorf("the number of fields on line %d of the CSV is %d, but its header row, which must come first, has %d", line, len(fields), len(names))
		default:
			row := make(map[string]any, len(names))
			for i, name := range names {
				row[name] = fields[i]
			}
			rows = append(rows, row)
		}
	}
}

// checkHeaderLine refuses what would parse as CSV with the wrong columns. A separator that the spec names is believed if the header has it.
func checkHeaderLine(body []byte, separator string) error {
	body = bytes.TrimSpace(body)
	header := string(quotedText.ReplaceAll(headerLine.Find(body[:min(len(body), 64<<10)]), nil))
	switch {
	case strings.HasPrefix(header, "<"):
		return errors.New("the body looks like HTML or XML, not CSV")
	case strings.HasPrefix(header, "{"), strings.HasPrefix(header, "[") && json.Valid(body):
		return errors.New("the body looks like JSON, not CSV")
	case strings.Contains(strings.TrimSpace(header), "\r"):
		return errors.New("the CSV's lines end in a carriage return alone; they must end in LF or CRLF")
	case separator != "" && strings.Contains(header, separator):
		return nil
	}
	own := cmp.Or(separator, ",")
	likeliest := slices.MaxFunc(strings.Split(own+Separators, ""), func(a, b string) int { return strings.Count(header, a) - strings.Count(header, b) })
	if likeliest != own {
		return fmt.Errorf("the CSV's header looks separated by %q, not %q; set separator: %[1]q", likeliest, own)
	}
	return nil
}

func columnNames(header []string) ([]string, error) {
	names, columns := make([]string, len(header)), map[string]int{}
	for i, field := range header {
		name := strings.TrimSpace(field)
		if name == "" {
			return nil, fmt.Errorf("column %d has no name in the CSV's header row, which must come first", i+1)
		}
		if other, taken := columns[name]; taken {
			return nil, fmt.Errorf("columns %d and %d are both named %.40q in the CSV's header row, so one would be lost", other, i+1, name)
		}
		names[i], columns[name] = name, i+1
	}
	return names, nil
}
