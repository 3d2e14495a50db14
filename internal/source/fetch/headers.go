package fetch

import (
	"errors"
	"net/http"
)

// net/http has no error type for oversized headers, so we apply the limit ourselves. Its own limit is
// higher, and only keeps endless headers from filling memory.
const (
	maxHeaderBytes     = 256 << 10
	maxReadHeaderBytes = 4 * maxHeaderBytes
)

var errHeadersTooLarge = errors.New("the response's headers are over the limit of 256 KiB")

// headerBytes returns the size of the response's headers or, if there is no reply, of what arrived of them.
// It returns 0 under a host's transport, which has its own limit.
func (t *sendTrace) headerBytes(reply *http.Response) (size int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.conn == nil, reply == nil && t.multiplexed:
		return 0
	case reply == nil:
		return t.conn.read.Load() - t.readBefore
	}
	for name, values := range reply.Header {
		for _, value := range values {
			size += int64(len(name) + len(value) + len(": \r\n"))
		}
	}
	return size
}
