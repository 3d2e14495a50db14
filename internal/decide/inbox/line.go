package inbox

import (
	"bytes"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Every line starts with LineStart, the event's ID, LineWatch and the watch's ID. File sinks find their lines by these.
const (
	LineStart = `{"id":"`
	LineWatch = `","watch":`
)

// AppendLine appends an event as one line of JSON, with its newline. The item must be valid JSON: it
// is copied, not checked.
func AppendLine(dst []byte, e spec.Event) []byte {
	dst = AppendString(append(dst, `{"id":`...), e.ID)
	dst = AppendString(append(dst, `,"watch":`...), e.Watch)
	dst = AppendString(append(dst, `,"key":`...), e.Key)
	dst = AppendString(append(dst, `,"change":`...), string(e.Change))
	dst = e.SeenAt.AppendFormat(append(dst, `,"seen_at":"`...), time.RFC3339Nano)
	dst = append(dst, `","item":`...)
	switch {
	case len(e.Item) == 0:
		dst = append(dst, "null"...)
	case bytes.IndexByte(e.Item, '\n') >= 0: // valid JSON has newlines only between tokens
		dst = append(dst, bytes.ReplaceAll(e.Item, []byte("\n"), nil)...)
	default:
		dst = append(dst, e.Item...)
	}
	if e.Rejected != "" {
		dst = AppendString(append(dst, `,"rejected":`...), e.Rejected)
	}
	return append(dst, "}\n"...)
}

// AppendString appends s as a JSON string, spelled as in a line.
func AppendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return append(dst, jq.Encode(s)...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}
