package inbox_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/spec"
)

func FuzzUnpackRecords(f *testing.F) {
	data, err := packed.Decompress(inbox.PackRecords([]inbox.Record{{Key: []byte("a"), Item: []byte("{}"), SeenAt: 5}, {Updated: true}}))
	require.NoError(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		records, err := inbox.UnpackRecords(packed.Compress(data))
		if err != nil {
			return
		}
		again, err := inbox.UnpackRecords(inbox.PackRecords(records))
		require.NoError(t, err)
		require.Equal(t, records, again)
	})
}

func FuzzAppendLine(f *testing.F) {
	f.Add("a\"\n\u2028", []byte("{\n\"a\": 1}"))
	f.Fuzz(func(t *testing.T, key string, item []byte) {
		if !utf8.ValidString(key) || !json.Valid(item) {
			return
		}
		line := inbox.AppendLine(nil, spec.Event{ID: "e-1", Watch: key, Key: key, Item: item})
		require.NotContains(t, string(line[:len(line)-1]), "\n")
		var event spec.Event
		require.NoError(t, json.Unmarshal(line, &event))
		require.Equal(t, []string{"e-1", key, key}, []string{event.ID, event.Watch, event.Key})
	})
}
