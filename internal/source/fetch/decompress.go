package fetch

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	maxCodings    = 3
	maxZstdWindow = 128 << 20
)

// codingsOf lists a body's compressions in the order applied. Other words that
// servers put in the header, such as "identity" or "UTF-8", change nothing.
func codingsOf(header http.Header) []string {
	var codings []string
	for _, line := range header["Content-Encoding"] {
		for word := range strings.SplitSeq(line, ",") {
			switch word = strings.ToLower(strings.TrimSpace(word)); word {
			case "gzip", "x-gzip", "deflate", "br", "zstd":
				codings = append(codings, word)
			}
		}
	}
	return codings
}

// decompress undoes the codings, starting with the last, and gives the plain bytes to consume.
func (b *bodyReader) decompress(from io.Reader, codings []string, consume func(io.Reader) error) error {
	if len(codings) == 0 {
		return consume(from)
	}
	if len(codings) > maxCodings {
		return errors.New("too many layers of compression")
	}
	in := take[bufio.Reader](&b.inputs)
	in.Reset(from)
	defer func() {
		in.Reset(nil)
		b.inputs.Put(in)
	}()
	if _, err := in.Peek(1); err == io.EOF {
		return nil // Some servers name a coding for an empty body too.
	} else if err != nil {
		return err
	}
	last := len(codings) - 1
	decoder, pool, err := b.open(codings[last], in)
	if err == nil {
		err = b.decompress(decoder, codings[:last], consume)
	}
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return errTooLarge
	}
	if err != nil {
		return err
	}
	pool.Put(decoder)
	_, _ = in.Peek(1) // A connection is reused only after its body was read to the end.
	return nil
}

// open returns a decoder over in, and the pool that takes it back.
func (b *bodyReader) open(coding string, in *bufio.Reader) (io.Reader, *sync.Pool, error) {
	switch coding {
	case "br":
		decoder := take[brotli.Reader](&b.brotli)
		return decoder, &b.brotli, decoder.Reset(in)
	case "zstd":
		if decoder, ok := b.zstd.Get().(*zstd.Decoder); ok {
			return decoder, &b.zstd, decoder.Reset(in)
		}
		// With a concurrency of 1 it starts no goroutine, so it needs no Close.
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return decoder, &b.zstd, err
	case "deflate":
		return b.openDeflate(in)
	default:
		decoder := take[gzip.Reader](&b.gzip)
		return decoder, &b.gzip, decoder.Reset(in)
	}
}

type resettable interface {
	io.Reader
	Reset(in io.Reader, dictionary []byte) error
}

// openDeflate reads both formats that servers call deflate: with the zlib wrapper, and without.
func (b *bodyReader) openDeflate(in *bufio.Reader) (io.Reader, *sync.Pool, error) {
	head, _ := in.Peek(2)
	wrapped := len(head) == 2 && head[0]&0x0f == 8 && (uint(head[0])<<8|uint(head[1]))%31 == 0
	pool := &b.flate
	if wrapped {
		pool = &b.zlib
	}
	if decoder, ok := pool.Get().(resettable); ok {
		return decoder, pool, decoder.Reset(in, nil)
	}
	if !wrapped {
		return flate.NewReader(in), pool, nil
	}
	decoder, err := zlib.NewReader(in)
	return decoder, pool, err
}
