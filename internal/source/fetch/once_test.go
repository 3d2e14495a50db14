package fetch

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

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
			if server.EnableHTTP2 = mode == "h2"; mode == "http" {
				server.Start()
			} else {
				server.StartTLS()
			}
			c := New(Options{})
			c.direct.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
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
