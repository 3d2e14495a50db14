package fetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"sync"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

const (
	maxBodyBytes     = 32 << 20
	maxUnneededBytes = 1 << 20
	maxDiscardBytes  = 16 << 10
	// A larger buffer is not kept, so that one big reply does not pin its memory.
	maxPooledBytes = 1 << 20
	// eventStreamWait is how long an Optional event stream gets to end.
	eventStreamWait = 2 * time.Second
)

var errTooLarge = errors.New("the response is over the limit of 32 MiB after decompression; ask the API for less, such as a smaller page")

// bodyReader turns bodies into text, reusing its buffers and decoders.
type bodyReader struct {
	buffers, inputs                 sync.Pool
	gzip, zlib, flate, brotli, zstd sync.Pool
}

// read consumes and closes a reply's body. One that is not Required may be truncated.
func (b *bodyReader) read(reply *http.Response, need source.Need, gzipped bool) (body []byte, truncated bool, err error) {
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode == http.StatusNoContent || reply.StatusCode == http.StatusNotModified {
		return nil, false, nil
	}
	limit, strict := maxBodyBytes, need == source.Required
	if need == source.Unneeded {
		limit = maxUnneededBytes
		defer abandonAfter(reply, unneededWait(reply.StatusCode))()
	}
	codings := codingsOf(reply.Header)
	if len(codings) == 0 && reply.ContentLength > maxBodyBytes {
		if strict {
			return nil, false, errTooLarge
		}
		limit = maxUnneededBytes
	}

	buffer := take[bytes.Buffer](&b.buffers)
	defer func() {
		if buffer.Cap() <= maxPooledBytes {
			buffer.Reset()
			b.buffers.Put(buffer)
		}
	}()
	consume := b.gunzipping(gzipped, reply, func(plain io.Reader) error { return fill(buffer, plain, limit) })
	broken := b.decompress(reply.Body, codings, consume)
	if broken != nil && strict {
		return nil, false, broken
	}
	body, err = toUTF8(buffer.Bytes(), reply.Header.Get("Content-Type"))
	return body, broken != nil, err
}

// readIfItEnds reads an Optional body. Only time tells a slow body from an endless one, so it gets
// nearly all that the request has left, unless its type says that it is a stream.
func (b *bodyReader) readIfItEnds(ctx context.Context, reply *http.Response, gzipped bool) (body []byte, unfinished bool, err error) {
	wait := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		wait = left - min(left/10, time.Second)
	}
	if kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type")); kind == "text/event-stream" {
		wait = min(wait, eventStreamWait)
	}
	stop := abandonAfter(reply, wait)
	body, _, err = b.read(reply, source.Required, gzipped)
	if abandoned := !stop(); abandoned && err != nil || errors.Is(err, errTooLarge) && reply.ContentLength < 0 {
		return nil, true, nil
	}
	return body, false, err
}

// discard reads a short body, which keeps its connection alive, and abandons any other.
func discard(reply *http.Response) {
	if reply.ContentLength > 0 && reply.ContentLength <= maxDiscardBytes {
		defer abandonAfter(reply, unneededWait(reply.StatusCode))()
		_, _ = io.CopyN(io.Discard, reply.Body, reply.ContentLength)
	}
	_ = reply.Body.Close()
}

// unneededSuccessWait is short, because a success needs no explanation. A test changes it.
var unneededSuccessWait = 200 * time.Millisecond

// unneededWait is how long to wait for a body that is not needed: enough for an ordinary one, which
// frees its connection and may explain its status.
func unneededWait(status int) time.Duration {
	if status/100 == 2 {
		return unneededSuccessWait
	}
	if status == http.StatusForbidden || status == http.StatusTooManyRequests {
		return 3 * time.Second // The body may name a rate limit, which changes what happens next.
	}
	return time.Second
}

// fill reads to the end, or fails with the first limit bytes in the buffer.
func fill(buffer *bytes.Buffer, from io.Reader, limit int) error {
	_, err := buffer.ReadFrom(io.LimitReader(from, int64(limit)+1))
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
		charset = encoding.Nop // The bytes stay as they are, since an XML declaration may still name a charset.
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
