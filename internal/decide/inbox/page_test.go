package inbox

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPageKeptAsPackedReadsTheSame(t *testing.T) {
	records := []Record{{Key: []byte("a"), Item: bytes.Repeat([]byte("1"), mergeBytes)}, {Key: []byte("b"), Item: []byte("2")}}
	page := PackRecords(records)
	for i := range records {
		records[i].SeenAt = 1_700_000_000_000
	}
	var kept, repacked Inbox
	require.NoError(t, kept.AddPage("e", records, page))
	require.NoError(t, repacked.Add("e", records))
	require.Equal(t, page, kept.Batches[0].Records)

	for _, limit := range []int{1, 2} {
		got, err := kept.Next(limit)
		require.NoError(t, err)
		events, err := got.Events("w", 0)
		require.NoError(t, err)
		want, err := repacked.Batches[0].Events("w", 0)
		require.NoError(t, err)
		require.Equal(t, want[:limit], events)
	}
}
