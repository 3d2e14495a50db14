package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

func FuzzUnpack(f *testing.F) {
	var seed Ledger
	seed.Mark(Sighting{Key: 1, Version: 2}, 0, false)
	seed.Mark(Sighting{Key: 3, Dropped: true}, 1, false)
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
