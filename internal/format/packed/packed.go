// Package packed writes the compact binary forms that go into history: compressed lists of
// length-prefixed fields. The size of a compressed form may differ between releases, so a workflow
// that decides by it must record the decision.
package packed

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/zstd"
)

// maxUnpackedBytes has room for all that the expressions on one response may give, with its keys.
const maxUnpackedBytes = 512 << 20

// Both are safe for concurrent use, and with these options neither constructor fails.
var (
	encoder, _ = zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithAllLitEntropyCompression(true))
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpackedBytes))
)

// Compress returns data as one zstd frame, or nil if it is empty.
func Compress(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return encoder.EncodeAll(data, nil)
}

// Decompress undoes Compress.
func Decompress(frame []byte) ([]byte, error) { return decoder.DecodeAll(frame, nil) }

// AppendBytes appends a field with its length.
func AppendBytes(to, field []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(field))), field...)
}

// AppendFixed appends the low size bytes of n, for a hash that a varint would only lengthen.
func AppendFixed(to []byte, n uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(to, n)[:len(to)+size]
}

// Reader reads fields in the order in which they were appended. After an error it returns zeros, and Err says why.
type Reader struct {
	rest []byte
	err  error
}

// Open starts reading a compressed frame.
func Open(frame []byte) *Reader {
	data, err := Decompress(frame)
	if err != nil {
		return &Reader{err: err}
	}
	return &Reader{rest: data}
}

// NewReader starts reading fields that are not compressed.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// More reports whether there is anything left to read.
func (r *Reader) More() bool { return len(r.rest) > 0 }

func (r *Reader) take(size int) []byte {
	if size < 0 || size > len(r.rest) {
		r.rest, r.err = nil, errors.New("packed data is cut short")
		return nil
	}
	taken := r.rest[:size:size]
	r.rest = r.rest[size:]
	return taken
}

// uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) uvarint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		size = -1
	}
	r.take(size)
	return n
}

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads the length of a list whose entries take at least one byte each.
func (r *Reader) Count() int {
	n := r.uvarint()
	if n > uint64(len(r.rest)) {
		r.take(-1)
		return 0
	}
	return int(n)
}

// Bytes reads what AppendBytes wrote, without copying it.
func (r *Reader) Bytes() []byte { return r.take(r.Count()) }

// Fixed reads what AppendFixed wrote.
func (r *Reader) Fixed(size int) uint64 {
	var whole [8]byte
	copy(whole[:], r.take(size))
	return binary.LittleEndian.Uint64(whole[:])
}
