package packed_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

func TestFieldsComeBackWholeOrWithAnError(t *testing.T) {
	data := packed.AppendBytes(packed.AppendFixed(binary.AppendVarint(nil, -300), 0xAABBCCDD, 3), []byte("item"))
	r := packed.Open(packed.Compress(data))
	assert.Equal(t, []any{int64(-300), uint64(0xBBCCDD), []byte("item")}, []any{r.Int(), r.Fixed(3), r.Bytes()})
	assert.NoError(t, r.Err())
	assert.False(t, r.More())

	for size := range data {
		r := packed.Open(packed.Compress(data[:size]))
		_, _, _ = r.Int(), r.Fixed(3), r.Bytes()
		assert.Error(t, r.Err(), "cut to %d bytes", size)
	}
	assert.Error(t, packed.Open([]byte("not a frame")).Err())
}
