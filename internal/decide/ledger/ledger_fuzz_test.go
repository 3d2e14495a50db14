package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

func FuzzUnpack(f *testing.F) {
	var seed Memory
	mark(&seed, Entry{Key: 1, Version: 2, Selected: true}, false)
	mark(&seed, Entry{Key: 3, Page: 1}, false)
	data, err := packed.Decompress(seed.Pack())
	require.NoError(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := Unpack(packed.Compress(data))
		if err != nil {
			return
		}
		frame := read.Pack()
		again, err := Unpack(frame)
		require.NoError(t, err)
		require.Equal(t, read.Len(), again.Len())
		require.Equal(t, frame, again.Pack())
	})
}
