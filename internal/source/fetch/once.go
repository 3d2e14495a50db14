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

// sendOnce keeps net/http from replaying a GET that the server may have read.
// A try that wrote nothing may still be replaced.
func sendOnce(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	watch := &sendWatch{cancel: cancel}
	ctx = context.WithValue(ctx, sendWatchKey{}, watch)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: watch.wantConn, GotConn: watch.gotConn, WroteHeaders: watch.wroteHeaders,
		GotFirstResponseByte: watch.answered,
	})
	reply, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		if errors.Is(context.Cause(ctx), errNoReply) {
			err = errNoReply
		}
		cancel(nil)
		return nil, err
	}
	if reply.Body == nil { // as a host's stub may leave it
		reply.Body = http.NoBody
	}
	reply.Body = cancelOnClose{reply.Body, cancel}
	return reply, nil
}

type sendWatchKey struct{}

// sendWatch follows the tries that a transport makes for one request.
type sendWatch struct {
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	conn    *countingConn // nil under a host's transport
	before  int64
	encoded bool // the request reached the connection's buffer, if not the wire
}

func alreadySent(ctx context.Context) bool {
	watch, ok := ctx.Value(sendWatchKey{}).(*sendWatch)
	return ok && watch.sent()
}

func (w *sendWatch) sent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.encoded && (w.conn == nil || w.conn.written.Load() > w.before)
}

// wantConn stops the replays that do not pass our Proxy function: those of
// HTTP/2 and of a host's transport.
func (w *sendWatch) wantConn(string) {
	if w.sent() {
		w.cancel(errNoReply)
	}
}

func (w *sendWatch) gotConn(info httptrace.GotConnInfo) {
	if w.sent() {
		w.cancel(errNoReply)
		// HTTP/1 writes to a connection it was given even after a cancel.
		if secure, ok := info.Conn.(*tls.Conn); !ok || secure.ConnectionState().NegotiatedProtocol != "h2" {
			_ = info.Conn.Close()
		}
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.encoded = false
	if w.conn = counterOf(info.Conn); w.conn != nil {
		w.before = w.conn.written.Load()
	}
}

func (w *sendWatch) wroteHeaders() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.encoded = true
}

// answered lets a host's transport make requests of its own, such as for a token.
// net/http never replays a request that was answered.
func (w *sendWatch) answered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.encoded = false
}

// countingConn counts the bytes that really left.
type countingConn struct {
	net.Conn
	written atomic.Int64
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
