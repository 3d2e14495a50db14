package fetch

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"
)

var errNotGzip = errors.New("the body is not a gzip file, though the spec has compression: gzip")

// gunzipping returns consume, or for a request with Gzip a function that first decompresses the file.
// Many servers name the file's one layer in Content-Encoding too, and then it has already been undone.
func (b *bodyReader) gunzipping(gzipped bool, reply *http.Response, consume func(io.Reader) error) func(io.Reader) error {
	if !gzipped {
		return consume
	}
	return func(from io.Reader) error {
		file, codings := bufio.NewReader(from), codingsOf(reply.Header)
		switch magic, err := file.Peek(2); {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case string(magic) == "\x1f\x8b":
			return b.decompress(file, []string{"gzip"}, consume)
		case reply.StatusCode == http.StatusOK && !slices.Contains(codings, "gzip") && !slices.Contains(codings, "x-gzip"):
			return errNotGzip
		}
		return consume(file)
	}
}
