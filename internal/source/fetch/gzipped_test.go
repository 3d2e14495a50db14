package fetch

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestGzipFiles(t *testing.T) {
	plain := []byte("id\n1\n")
	file := compress(t, "gzip", plain)
	for name, c := range map[string]struct {
		status int
		coding string
		body   []byte
		want   error
	}{
		"a file":                {200, "", file, nil},
		"one layer named twice": {200, "gzip", file, nil},
		"two layers":            {200, "gzip", compress(t, "gzip", file), nil},
		"a plain error page":    {500, "", plain, nil},
		"no gzip":               {200, "", plain, errNotGzip},
		"cut short":             {200, "", file[:len(file)-4], io.ErrUnexpectedEOF},
		"too large":             {200, "", compress(t, "gzip", make([]byte, maxBodyBytes+1)), errTooLarge},
	} {
		body, _, err := new(bodyReader).read(reply(c.status, "Content-Encoding", c.coding, c.body), source.Required, true)
		if assert.ErrorIs(t, err, c.want, name) && err == nil {
			assert.Equal(t, plain, body, name)
		}
	}
}
