package fetch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestHeadersAreLimitedInEachProtocol(t *testing.T) {
	for protocol, oversized := range map[string][]int{"HTTP/1.1": {257, 2000}, "HTTP/2.0": {257, 900}} {
		t.Run(protocol, func(t *testing.T) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery == "hang-up" {
					panic(http.ErrAbortHandler)
				}
				kib, _ := strconv.Atoi(r.URL.RawQuery)
				for range kib {
					w.Header().Add("Padding", strings.Repeat("a", 1024-len("Padding: \r\n")))
				}
				_, _ = io.WriteString(w, r.Proto)
			}))
			server.EnableHTTP2 = protocol == "HTTP/2.0"
			server.StartTLS()
			defer server.Close()
			roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
			c := New(Options{TLS: map[string]*TLS{server.URL: {roots: roots}}})
			defer c.Close()

			for range 2 {
				response, failure := c.Do(t.Context(), source.Request{URL: server.URL + "?255"})
				require.Nil(t, failure)
				assert.Equal(t, protocol, string(response.Body))
			}
			assert.Equal(t, source.Network, fail(t, c, source.Request{URL: server.URL + "?hang-up"}).Kind, "earlier responses do not count")
			for _, kib := range oversized {
				assert.Equal(t, source.HeadersTooLarge, fail(t, c, source.Request{URL: fmt.Sprint(server.URL, "?", kib)}).Kind, kib)
			}
		})
	}
}
