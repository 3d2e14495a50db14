package judge

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
)

// Rejects reports whether a webhook rejects the events of a key.
func Rejects(key string) bool { return strings.HasSuffix(key, "7") }

// Interleave joins the events that a webhook took with those in a sink, by the numbers in their IDs. It keeps the order within each.
func Interleave(taken, sink []byte) (joined []byte) {
	rest := slices.Collect(bytes.Lines(sink))
	for line := range bytes.Lines(taken) {
		for len(rest) > 0 && numberOf(rest[0]) < numberOf(line) {
			joined, rest = append(joined, rest[0]...), rest[1:]
		}
		joined = append(joined, line...)
	}
	return append(joined, bytes.Join(rest, nil)...)
}

// numberOf is 0 for a line that is no event, which [Check] reports.
func numberOf(line []byte) int64 {
	var e event
	_ = json.Unmarshal(line, &e)
	_, number, _ := inbox.ParseID(e.ID)
	return number
}
