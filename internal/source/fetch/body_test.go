package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func compress(t *testing.T, codings string, data []byte) []byte {
	for coding := range strings.SplitSeq(codings, ", ") {
		var out bytes.Buffer
		var w io.WriteCloser
		switch coding {
		case "gzip":
			w = gzip.NewWriter(&out)
		case "deflate":
			w = zlib.NewWriter(&out)
		case "Deflate": // the bare stream
			w, _ = flate.NewWriter(&out, 1)
		case "br":
			w = brotli.NewWriter(&out)
		case "zstd":
			w, _ = zstd.NewWriter(&out)
		}
		_, err := w.Write(data)
		assert.NoError(t, err)
		assert.NoError(t, w.Close())
		data = out.Bytes()
	}
	return data
}

func reply(status int, header, value string, body []byte) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{header: {value}}, Body: io.NopCloser(bytes.NewReader(body))}
}

func TestDecompression(t *testing.T) {
	var bodies bodyReader
	text := bytes.Repeat([]byte(`{"status":"done"}`), 50)
	for _, coding := range []string{"gzip", "deflate", "Deflate", "br", "zstd", "gzip, br"} {
		packed := compress(t, coding, text)
		for range 3 { // later rounds use pooled decoders
			got, _, err := bodies.read(reply(200, "Content-Encoding", coding, packed), source.Required, false)
			require.NoError(t, err, coding)
			assert.Equal(t, text, got, coding)
		}
		for length := 1; length < len(packed); length++ {
			got, _, err := bodies.read(reply(200, "Content-Encoding", coding, packed[:length]), source.Required, false)
			assert.True(t, err != nil || bytes.Equal(got, text), "%s cut at %d of %d", coding, length, len(packed))
		}
		_, _, err := bodies.read(reply(503, "Content-Encoding", coding, packed[:5]), source.Wanted, false)
		assert.NoError(t, err, coding)
		_, _, err = bodies.read(reply(200, "Content-Encoding", coding, packed[:5]), source.Unneeded, false)
		assert.NoError(t, err, coding)
		_, _, err = bodies.read(reply(200, "Content-Encoding", coding, nil), source.Required, false)
		assert.NoError(t, err, coding)
	}
}

func TestCharsets(t *testing.T) {
	for _, c := range []struct{ contentType, body string }{
		{"text/html", "é"},
		{"application/json; charset=nonsense", "é"},
		{`text/plain; Charset="ISO-8859-1"`, "\xe9"},
		{"text/plain; charset=latin1", "\ufeffé"},
		{"", "\xff\xfe\xe9\x00"},
	} {
		got, _, err := new(bodyReader).read(reply(200, "Content-Type", c.contentType, []byte(c.body)), source.Required, false)
		require.NoError(t, err)
		assert.Equal(t, "é", string(got), c)
	}
}

func TestSizeLimit(t *testing.T) {
	var bodies bodyReader
	over := make([]byte, maxBodyBytes+1)
	got, _, err := bodies.read(reply(200, "", "", over[1:]), source.Required, false)
	require.NoError(t, err)
	assert.Equal(t, maxBodyBytes, len(got))

	packed := compress(t, "zstd", over)
	_, _, err = bodies.read(reply(200, "Content-Encoding", "zstd", packed), source.Required, false)
	assert.ErrorIs(t, err, errTooLarge)
	got, _, err = bodies.read(reply(200, "Content-Encoding", "zstd", packed), source.Unneeded, false)
	require.NoError(t, err)
	assert.Equal(t, maxUnneededBytes, len(got))

	announced := reply(200, "", "", nil)
	announced.ContentLength = maxBodyBytes + 1
	_, _, err = bodies.read(announced, source.Required, false)
	assert.ErrorIs(t, err, errTooLarge)
}
