package fetch

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBodyBytes = 32 << 20
	maxPeekBytes = 1 << 20
	// A larger buffer is not kept, so that one big reply does not pin its memory.
	maxPooledBytes = 1 << 20
)

var errTooLarge = errors.New("the response is over the limit of 32 MiB after decompression; ask the API for less, such as a smaller page")

// bodyReader turns bodies into text, reusing its buffers and decoders.
type bodyReader struct {
	buffers, inputs                 sync.Pool
	gzip, zlib, flate, brotli, zstd sync.Pool
}

// read consumes and closes a reply's body.
func (b *bodyReader) read(reply *http.Response, peek bool) ([]byte, error) {
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode == http.StatusNoContent || reply.StatusCode == http.StatusNotModified {
		return nil, nil
	}
	limit, strict := maxBodyBytes, !peek && reply.StatusCode/100 == 2
	if peek {
		limit = maxPeekBytes
	}
	codings := codingsOf(reply.Header)
	if len(codings) == 0 && reply.ContentLength > maxBodyBytes {
		if strict {
			return nil, errTooLarge
		}
		limit = maxPeekBytes
	}

	buffer := take[bytes.Buffer](&b.buffers)
	defer func() {
		if buffer.Cap() <= maxPooledBytes {
			buffer.Reset()
			b.buffers.Put(buffer)
		}
	}()
	if err := b.decompress(buffer, reply.Body, codings, limit); err != nil && strict {
		return nil, err
	}
	return toUTF8(buffer.Bytes(), reply.Header.Get("Content-Type"))
}

// fill reads source to its end, or to the limit.
func fill(buffer *bytes.Buffer, source io.Reader, limit int) error {
	_, err := buffer.ReadFrom(io.LimitReader(source, int64(limit)+1))
	if buffer.Len() > limit {
		buffer.Truncate(limit)
		return errTooLarge
	}
	return err
}

// toUTF8 returns a new slice. A BOM decides the charset, then Content-Type, then UTF-8.
func toUTF8(data []byte, contentType string) ([]byte, error) {
	_, params, _ := mime.ParseMediaType(contentType)
	charset, err := htmlindex.Get(params["charset"])
	if err != nil {
		charset = encoding.Nop // an XML declaration may still name one
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), data)
	return text, err
}

func take[T any](pool *sync.Pool) *T {
	if kept, ok := pool.Get().(*T); ok {
		return kept
	}
	return new(T)
}
