package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

var errNoReply = errors.New("the connection closed before a reply")

// sendOnce sends a request, and keeps net/http from repeating a GET that the server may have read.
// net/http may still try again after an attempt that wrote nothing.
func sendOnce(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	trace := &sendTrace{cancel: cancel}
	ctx = context.WithValue(ctx, sendTraceKey{}, trace)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: trace.wantConn, GotConn: trace.gotConn, WroteHeaders: func() { trace.setBuffered(true) },
		// net/http never repeats a request that was answered. Forgetting it lets a host's transport
		// go on to make requests of its own, such as for a token.
		GotFirstResponseByte: func() { trace.setBuffered(false) },
	})
	reply, err := transport.RoundTrip(request.WithContext(ctx))
	if trace.headerBytes(reply) > maxHeaderBytes {
		if err == nil {
			_ = reply.Body.Close()
		}
		err = errHeadersTooLarge
	} else if err != nil && errors.Is(context.Cause(ctx), errNoReply) {
		err = errNoReply
	}
	if err != nil {
		if cancel(nil); trace.unreached() {
			err = unreachedError{err}
		}
		return nil, err
	}
	if reply.Body == nil { // A host's fake transport may leave it nil.
		reply.Body = http.NoBody
	}
	reply.Body = cancelOnClose{reply.Body, cancel}
	return reply, nil
}

// unreachedError is the error of a request that asked for a connection and got none.
type unreachedError struct{ error }

func (e unreachedError) Unwrap() error { return e.error }

type sendTraceKey struct{}

// sendTrace follows the attempts that a transport makes for one request.
type sendTrace struct {
	cancel context.CancelCauseFunc

	mu                        sync.Mutex
	conn                      *countingConn // It is nil under a host's transport.
	writtenBefore, readBefore int64         // These are conn's counts when this request got it.
	multiplexed               bool          // Other requests share conn, as it speaks HTTP/2.
	buffered                  bool          // The request reached conn's buffer, though perhaps not the network.
	asked, connected          bool          // A host's transport may report neither.
}

func alreadySent(ctx context.Context) bool {
	trace, ok := ctx.Value(sendTraceKey{}).(*sendTrace)
	return ok && trace.sent()
}

func (t *sendTrace) sent() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.buffered && (t.conn == nil || t.conn.written.Load() > t.writtenBefore)
}

func (t *sendTrace) unreached() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.asked && !t.connected
}

// wantConn stops the repeats that do not go through our Proxy function: those of
// HTTP/2 and of a host's transport.
func (t *sendTrace) wantConn(string) {
	if t.sent() {
		t.cancel(errNoReply)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked = true
}

func (t *sendTrace) gotConn(info httptrace.GotConnInfo) {
	secure, ok := info.Conn.(*tls.Conn)
	multiplexed := ok && secure.ConnectionState().NegotiatedProtocol == "h2"
	if t.sent() {
		t.cancel(errNoReply)
		// HTTP/1 writes to a connection it was given even after a cancel.
		if !multiplexed {
			_ = info.Conn.Close()
		}
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buffered, t.multiplexed, t.connected = false, multiplexed, true
	if t.conn = counterOf(info.Conn); t.conn != nil {
		t.writtenBefore, t.readBefore = t.conn.written.Load(), t.conn.read.Load()
	}
}

func (t *sendTrace) setBuffered(buffered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buffered = buffered
}

// countingConn counts the bytes that really crossed the network.
type countingConn struct {
	net.Conn
	written, read atomic.Int64
}

func (c *countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (c *countingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

func counterOf(conn net.Conn) *countingConn {
	if secure, ok := conn.(*tls.Conn); ok {
		return counterOf(secure.NetConn())
	}
	counter, _ := conn.(*countingConn)
	return counter
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b cancelOnClose) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

// abandonAfter makes reading the body of a reply from sendOnce fail after d, unless stop comes first.
func abandonAfter(reply *http.Response, d time.Duration) (stop func() bool) {
	return time.AfterFunc(d, func() {
		if body, ok := reply.Body.(cancelOnClose); ok {
			body.cancel(nil)
		}
	}).Stop
}
