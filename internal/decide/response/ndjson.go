package response

import (
	"bytes"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

func weighNDJSON(body []byte) (int64, error) {
	weight, err := jq.Weigh(body)
	return weight + valueWeight*int64(bytes.Count(body, []byte("\n"))), err
}

// decodeNDJSON returns the value on each line that is not blank. One bad line fails the body, so that no item is skipped.
func decodeNDJSON(body []byte) (any, error) {
	values, number := []any{}, 0
	for line := range bytes.Lines(body) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		value, err := jq.Decode(line)
		if err != nil {
			return nil, fmt.Errorf("format: ndjson needs one JSON value on each line, but on line %d %w", number, err)
		}
		values = append(values, value)
	}
	return values, nil
}
