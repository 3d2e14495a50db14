package fetch

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestARequestTheServerReadIsNotReplayed(t *testing.T) {
	for _, mode := range []string{"http", "https", "h2", "host's transport"} {
		t.Run(mode, func(t *testing.T) {
			var seen atomic.Int32
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				if seen.Add(1) == 2 {
					panic(http.ErrAbortHandler)
				}
			}))
			defer server.Close()
			c := clientOf(server, mode)
			if mode == "host's transport" {
				c = New(Options{Transport: server.Client().Transport})
			}
			get(t, c, source.Request{URL: server.URL})
			failure := fail(t, c, source.Request{URL: server.URL})
			assert.Equal(t, source.Network, failure.Kind)
			assert.True(t, failure.Sent)
			get(t, c, source.Request{URL: server.URL})
			assert.EqualValues(t, 3, seen.Load())
		})
	}
}

func TestANewConnectionServesOneRequestAndIsClosed(t *testing.T) {
	for _, mode := range []string{"http", "https", "h2"} {
		t.Run(mode, func(t *testing.T) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, mode == "h2", r.ProtoMajor == 2)
				_, _ = io.WriteString(w, r.RemoteAddr)
			}))
			defer server.Close()
			closed := make(chan string, 8)
			server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
				if state == http.StateClosed {
					closed <- conn.RemoteAddr().String()
				}
			}
			c := clientOf(server, mode)
			from := func(r source.Request) string { return string(get(t, c, r).Body) }

			kept := from(source.Request{URL: server.URL})
			own := from(source.Request{URL: server.URL, Method: http.MethodPost, NewConnection: true})
			require.NotEqual(t, kept, own)
			assert.Equal(t, kept, from(source.Request{URL: server.URL}))
			select {
			case address := <-closed:
				assert.Equal(t, own, address)
			case <-time.After(time.Minute):
				t.Error("the connection was left open")
			}
		})
	}
}

// net/http takes a POST with an Idempotency-Key for one that it may repeat.
func TestAPostTheServerReadIsNeitherReplayedNorUnreached(t *testing.T) {
	for name, post := range map[string]source.Request{
		"on a used connection": {Headers: map[string]string{"Idempotency-Key": "k"}},
		"on a new connection":  {NewConnection: true},
	} {
		for _, mode := range []string{"http", "https", "h2"} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				var posts atomic.Int32
				server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					if r.Method == http.MethodPost {
						posts.Add(1)
						panic(http.ErrAbortHandler)
					}
				}))
				defer server.Close()
				c := clientOf(server, mode)
				get(t, c, source.Request{URL: server.URL})
				post.URL, post.Method, post.Body = server.URL, http.MethodPost, []byte("{}")
				failure := fail(t, c, post)
				assert.True(t, failure.Sent && !failure.Unreached, "%+v", failure)
				assert.EqualValues(t, 1, posts.Load())
			})
		}
	}
}

func TestANewConnectionThatFailsIsUnreached(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	post := source.Request{URL: untrusted.URL, Method: http.MethodPost, NewConnection: true}
	failure := fail(t, New(Options{}), post)
	assert.Equal(t, source.Certificate, failure.Kind)
	assert.True(t, failure.Unreached)

	c := New(Options{})
	c.direct = newTransport(func(context.Context, string, string) (net.Conn, error) { return nil, io.ErrClosedPipe }, c.proxyFor)
	assert.True(t, fail(t, c, post).Unreached)
}

// clientOf starts a server that speaks "http", "h2" or else HTTP/1 over TLS, and returns a client that trusts it.
func clientOf(server *httptest.Server, mode string) *Client {
	if server.EnableHTTP2 = mode == "h2"; mode == "http" {
		server.Start()
	} else {
		server.StartTLS()
	}
	c := New(Options{})
	c.direct.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	return c
}

// dyingConn fails one write, as a connection that died while idle does.
type dyingConn struct {
	net.Conn
	dead *atomic.Bool
}

func (c dyingConn) Write(p []byte) (int, error) {
	if c.dead.Swap(false) {
		return 0, io.ErrClosedPipe
	}
	return c.Conn.Write(p)
}

func TestConnectionsAreReusedAndADeadOneIsReplaced(t *testing.T) {
	var seen, dials atomic.Int32
	var dead atomic.Bool
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		seen.Add(1)
		w.Header().Set("Content-Encoding", "deflate")
		_, _ = w.Write(compress(t, "deflate", []byte("ok")))
		_ = http.NewResponseController(w).Flush()
	})
	c := New(Options{})
	c.direct = newTransport(func(ctx context.Context, network, address string) (net.Conn, error) {
		dials.Add(1)
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return dyingConn{conn, &dead}, err
	}, c.proxyFor)
	for i := range 6 {
		dead.Store(i == 3)
		assert.Equal(t, "ok", string(get(t, c, source.Request{URL: api}).Body))
	}
	assert.EqualValues(t, 6, seen.Load())
	assert.EqualValues(t, 2, dials.Load())
}

func BenchmarkGet(b *testing.B) {
	api := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"status":"running"}`) })
	c := New(Options{})
	b.ReportAllocs()
	for b.Loop() {
		get(b, c, source.Request{URL: api})
	}
}
