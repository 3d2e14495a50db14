package spec_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

// A spec that is accepted goes to its workflow as JSON, and must be read there as the same spec.
func FuzzParse(f *testing.F) {
	examples, err := filepath.Glob("../examples/*.yaml")
	require.NoError(f, err)
	for _, path := range examples {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Add([]byte(`{"kind": "wait", "url": "http://a.test", "cost": 0.1, "statuses": {"404": "retry"}}`))
	f.Add([]byte("kind: group\nwaits:\n  a: &a {url: 'http://a.test'}\n  b: {<<: *a}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := spec.Parse(data)
		if err != nil {
			return
		}
		encoded, err := spec.Encode(parsed)
		require.NoError(t, err)
		again, err := spec.Parse(encoded)
		require.NoError(t, err, "%s", encoded)
		reencoded, err := spec.Encode(again)
		require.NoError(t, err)
		require.Equal(t, string(encoded), string(reencoded))
	})
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"500ms", "1h30m", "1.5d12h", "36500d", "0", "-1s", "2d1ns"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parsed, again spec.Duration
		if parsed.UnmarshalText([]byte(text)) != nil {
			return
		}
		require.GreaterOrEqual(t, parsed, spec.Duration(0))
		require.NoError(t, again.UnmarshalText([]byte(parsed.String())))
		require.Equal(t, parsed, again)
	})
}
