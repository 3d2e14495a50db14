package packed_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

func FuzzFieldsReadBackUnlessCut(f *testing.F) {
	f.Add([]byte("item"), int64(-5), uint(0))
	f.Add([]byte{}, int64(1)<<62, uint(3))
	f.Fuzz(func(t *testing.T, field []byte, number int64, cut uint) {
		data := binary.AppendVarint(packed.AppendBytes(nil, field), number)
		cut %= uint(len(data))
		r := packed.Open(packed.Compress(data[:uint(len(data))-cut]))
		gotField, gotNumber := r.Bytes(), r.Int()
		if cut > 0 {
			require.Error(t, r.Err())
			return
		}
		require.NoError(t, r.Err())
		require.Equal(t, string(field), string(gotField))
		require.Equal(t, number, gotNumber)
		require.False(t, r.More())
	})
}
