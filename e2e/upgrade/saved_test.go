package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

const compressed = ".zst"

// saved returns the paths that match a pattern in the folder of any format.
func saved(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "v*", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "nothing is saved as %s; run make record", pattern)
	return paths
}

// save writes a file, compressed if its name says so.
func save(t *testing.T, path string, data []byte) {
	t.Helper()
	requireAnonymous(t, path, data)
	if strings.HasSuffix(path, compressed) {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithZeroFrames(true))
		require.NoError(t, err)
		data = encoder.EncodeAll(data, nil)
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, 0o644))
}

// requireAnonymous keeps the recording machine out of the repository.
func requireAnonymous(t *testing.T, path string, data []byte) {
	t.Helper()
	host, err := os.Hostname()
	require.NoError(t, err)
	folder, err := os.Getwd()
	require.NoError(t, err)
	// The SDK writes PID@HOST@QUEUE and HOST:UUID. A bare name may be any common word.
	private := regexp.MustCompile(fmt.Sprintf(`@%[1]s@|%[1]s:[0-9a-f]{8}-|%s`, regexp.QuoteMeta(host), regexp.QuoteMeta(folder)))
	require.Empty(t, string(private.Find(data)), "%s names this machine", path)
}

func load(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	if !strings.HasSuffix(path, compressed) {
		return data
	}
	decoder, err := zstd.NewReader(nil)
	require.NoError(t, err)
	defer decoder.Close()
	data, err = decoder.DecodeAll(data, nil)
	require.NoError(t, err)
	return data
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	require.NoError(t, err)
	return append(data, '\n')
}

func loadJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(load(t, path), &value))
	return value
}
