package inbox_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
)

func records(keys string) (list []inbox.Record) {
	for _, key := range strings.Fields(keys) {
		list = append(list, inbox.Record{Key: []byte(key), Item: []byte("{}")})
	}
	return list
}

func pending(t *testing.T, in *inbox.Inbox) string {
	require.NoError(t, in.Check())
	var lines []string
	for events, err := range in.Events("w", 0) {
		require.NoError(t, err)
		for _, event := range events {
			lines = append(lines, event.ID+":"+event.Key)
		}
	}
	assert.Len(t, lines, in.Pending())
	return strings.Join(lines, " ")
}

func TestRecordsRoundTrip(t *testing.T) {
	want := []inbox.Record{
		{Key: []byte("é"), Item: []byte("12345678901234567890"), Updated: true, SeenAt: 2000},
		{Key: []byte("b"), Item: []byte("null"), Updated: true, SeenAt: 1999},
	}
	got, err := inbox.UnpackRecords(inbox.PackRecords(want))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestIDsAreStableThroughMergesAcksAndRuns(t *testing.T) {
	var in inbox.Inbox
	require.NoError(t, in.Add("x", records("a b c")))
	_, err := in.Next(1)
	require.NoError(t, err)
	assert.Equal(t, 1, in.Ack(1))
	require.NoError(t, in.Add("x", records("d")))
	require.NoError(t, in.Add("y", records("e")))
	assert.Equal(t, "x-2:b x-3:c x-4:d y-5:e", pending(t, &in))

	for id, known := range map[string]bool{"x-1": true, "x-4": true, "y-5": true, "y-4": false, "y-6": false, "x-0": false, "3": false} {
		_, err := in.Find(id)
		assert.Equal(t, known, err == nil, id)
	}
	assert.Equal(t, []int{1, 0}, []int{in.Ack(2), in.Ack(1)})
	for _, want := range []string{"x-3:c x-4:d", "y-5:e"} {
		batch, err := in.Next(2)
		require.NoError(t, err)
		assert.Equal(t, want, pending(t, &inbox.Inbox{Batches: []inbox.Batch{batch}, Acked: in.Acked, Numbered: batch.Last()}))
		in.Ack(batch.Last())
	}
	assert.Zero(t, in.Bytes())
}

func TestBufferedEventsComeOutOldestFirst(t *testing.T) {
	var in inbox.Inbox
	in.Buffer(len(in.Buffered), records("c d"))
	in.Buffer(len(in.Buffered), records("a b"))
	assert.Empty(t, pending(t, &in))
	assert.Positive(t, in.Bytes())
	in.Flush("x")
	assert.Equal(t, "x-1:a x-2:b x-3:c x-4:d", pending(t, &in))
}

func TestCheckFindsDamage(t *testing.T) {
	for name, damage := range map[string]func(*inbox.Inbox){
		"first batch lost": func(in *inbox.Inbox) { in.Batches = in.Batches[1:] },
		"last batch lost":  func(in *inbox.Inbox) { in.Batches = in.Batches[:1] },
		"overlap":          func(in *inbox.Inbox) { in.Batches[1].First-- },
		"records lost":     func(in *inbox.Inbox) { in.Batches[0].Records = nil },
	} {
		var in inbox.Inbox
		require.NoError(t, in.Add("x", records("a b")))
		require.NoError(t, in.Add("y", records("c d")))
		damage(&in)
		assert.Error(t, in.Check(), name)
	}
}
