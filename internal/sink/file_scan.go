package sink

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

// repairEnd makes the file end in a whole line, and returns its size. An event that was only partly written
// is cut off. Any other text gets the newline that it lacks.
func repairEnd(out *os.File) (int64, error) {
	info, err := out.Stat()
	if err != nil {
		return 0, err
	}
	size := info.Size()
	last, err := newReverseReader(out, size).previous()
	switch {
	case err != nil || len(last) == 0:
		return size, err
	case isPartialEvent(last):
		size -= int64(len(last))
		return size, out.Truncate(size)
	default:
		_, err := out.WriteString("\n")
		return size + 1, err
	}
}

// isPartialEvent reports whether line is the start of an event's line, but not all of it.
func isPartialEvent(line []byte) bool {
	agrees := func(text []byte, want string) bool {
		n := min(len(text), len(want))
		return string(text[:n]) == want[:n]
	}
	afterID := line[min(len(line), len(inbox.LineStart)):]
	if end := bytes.IndexByte(afterID, '"'); end >= 0 && !agrees(afterID[end:], inbox.LineWatch) {
		return false
	}
	return agrees(line, inbox.LineStart) && !json.Valid(line)
}

// writtenIDs returns the IDs that the file holds of a watch's events from one on. A watch's events are
// in order, so it reads backwards only until it meets an earlier one, which is usually the last line.
func writtenIDs(ctx context.Context, lines *reverseReader, watch string, from spec.Event) (map[string]bool, error) {
	epoch, first, _ := inbox.ParseID(from.ID)
	if from.Rejected != "" { // after a replay, rejected events may be in any order
		first = 0
	}
	marker := inbox.AppendString([]byte(inbox.LineWatch), watch)
	written := map[string]bool{}
	for lines.more() {
		line, err := lines.previous()
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		id := idOf(line, marker)
		if id == "" {
			continue
		}
		switch lineEpoch, number, ok := inbox.ParseID(id); {
		case ok && number < first:
			return written, nil
		case ok && lineEpoch == epoch:
			written[id] = true
		}
	}
	return written, nil
}

// idOf returns the ID in a line if marker follows it, or else "".
func idOf(line, marker []byte) string {
	rest, ours := bytes.CutPrefix(line, []byte(inbox.LineStart))
	if end := bytes.IndexByte(rest, '"'); ours && end > 0 && bytes.HasPrefix(rest[end:], marker) {
		return string(rest[:end])
	}
	return ""
}

const (
	firstChunk = 4 << 10
	usualChunk = 256 << 10
)

// reverseReader reads a file's lines from the last to the first. The first that it gives is what follows
// the last newline.
type reverseReader struct {
	in     io.ReaderAt
	offset int64  // This is where unread starts in the file.
	unread []byte // These bytes were read from the file, but not yet returned.
	chunk  int
	done   bool
}

func newReverseReader(in io.ReaderAt, size int64) *reverseReader {
	return &reverseReader{in: in, offset: size, chunk: firstChunk}
}

func (b *reverseReader) more() bool { return !b.done }

func (b *reverseReader) previous() ([]byte, error) {
	for {
		if at := bytes.LastIndexByte(b.unread, '\n'); at >= 0 || b.offset == 0 {
			line := b.unread[at+1:]
			b.unread, b.done = b.unread[:max(at, 0)], at < 0
			return line, nil
		}
		// Doubling the read keeps the time for one very long line linear in its length.
		n := min(int64(max(b.chunk, len(b.unread))), b.offset)
		earlier := make([]byte, n, int(n)+len(b.unread))
		if _, err := b.in.ReadAt(earlier, b.offset-n); err != nil {
			return nil, err
		}
		b.unread, b.offset, b.chunk = append(earlier, b.unread...), b.offset-n, min(2*b.chunk, usualChunk)
	}
}
