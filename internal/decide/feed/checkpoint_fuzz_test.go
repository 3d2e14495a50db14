package feed

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

// A checkpoint that is accepted can be used, and saved again with all its events.
func FuzzRestore(f *testing.F) {
	w := parse(f, "items: .\n")
	seed := &Feed{Epoch: "run0"}
	require.NoError(f, seed.Inbox.Add("run0", []inbox.Record{{Key: []byte("a"), Item: []byte("1")}}))
	text := seed.Checkpoint(&w)
	head, body, _ := strings.Cut(text, ".")
	frame, err := base64.RawURLEncoding.DecodeString(body)
	require.NoError(f, err)
	content, err := packed.Decompress(frame)
	require.NoError(f, err)
	f.Add(text)
	f.Add(string(content))
	f.Fuzz(func(t *testing.T, input string) {
		for _, text := range []string{input, head + "." + base64.RawURLEncoding.EncodeToString(packed.Compress([]byte(input)))} {
			restored, err := Restore(text, &w, "run1", SameURL)
			if err != nil {
				continue
			}
			restored.Cursor.Task(&w, noon)
			again, err := Restore(restored.Checkpoint(&w), &w, "run2", SameURL)
			require.NoError(t, err)
			readable := 0
			for events, err := range again.Inbox.Events("watch", again.Inbox.Acked) {
				require.NoError(t, err)
				readable += len(events)
			}
			require.Equal(t, restored.Inbox.Pending(), readable)
		}
	})
}
