package jq_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"b": [1.10, 1e999, 12345678901234567890123], "a": "\"[\ud800"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := jq.Decode(data)
		if err != nil {
			return
		}
		again, err := jq.Decode(jq.Encode(value))
		require.NoError(t, err)
		require.Equal(t, value, again)
	})
}
