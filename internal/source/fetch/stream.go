package fetch

import (
	"io"
	"net/http"
	"time"
)

// stream copies a reply's body to the request's Stream, and closes it.
func (c *chain) stream(reply *http.Response) error {
	defer func() { _ = reply.Body.Close() }()
	var from io.Reader = reply.Body
	if c.stall != nil {
		from = stallReader{from, c.stall, c.request.Timeout}
	}
	return c.client.bodies.decompress(from, codingsOf(reply.Header), c.client.bodies.gunzipping(c.request.Gzip, reply, func(plain io.Reader) error {
		_, err := io.Copy(c.request.Stream, plain)
		return err
	}))
}

// stallReader runs the timer only while it waits for the server, so that a slow disk does not time the request out.
type stallReader struct {
	from  io.Reader
	timer *time.Timer
	limit time.Duration
}

func (r stallReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.limit)
	defer r.timer.Stop()
	return r.from.Read(p)
}
