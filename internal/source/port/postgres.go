package port

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

const (
	// postgresStartup is a StartupMessage without its length: protocol 3.0, and the parameters.
	postgresStartup = "\x00\x03\x00\x00user\x00pollkeeper\x00database\x00postgres\x00\x00"
	// maxPostgresReply is small enough that no four letters of another protocol pass for a length.
	maxPostgresReply = 30_000
	// lastAuthentication is the highest code of an Authentication message.
	lastAuthentication = 12
	// postgresUnavailable starts the SQLSTATEs of a server that is starting up, recovering or shutting down.
	postgresUnavailable = "57P"
)

// Postgres begins a log-in and reads the first reply, as pg_isready does. It uses no driver, because a driver would go on
// to log in, with any password that it found in the worker's environment. It needs no TLS either:
// a server says that it is starting up before it looks at how the client came.
func Postgres(_ context.Context, conn net.Conn, _ *url.URL) (source.Response, error) {
	startup := binary.BigEndian.AppendUint32(nil, uint32(4+len(postgresStartup)))
	if _, err := conn.Write(append(startup, postgresStartup...)); err != nil {
		return source.Response{}, err
	}
	var header [5]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return source.Response{}, err
	}
	kind, length := header[0], binary.BigEndian.Uint32(header[1:])
	if kind != 'R' && kind != 'E' || length < 8 || length > maxPostgresReply {
		return wrongProtocol("Postgres"), nil
	}
	body := make([]byte, length-4)
	if _, err := io.ReadFull(conn, body); err != nil {
		return source.Response{}, err
	}
	if kind == 'R' && binary.BigEndian.Uint32(body) <= lastAuthentication {
		return ready("takes log-ins"), nil
	}
	switch code := errorField(body, "C"); {
	case kind != 'E' || len(code) != 5:
		return wrongProtocol("Postgres"), nil
	case strings.HasPrefix(code, postgresUnavailable):
		return notReady("%s (%s)", errorField(body, "M"), code), nil
	}
	return ready("takes log-ins"), nil // It is up, though it turns this user away.
}

// errorField returns the field of an ErrorResponse that has this letter.
func errorField(body []byte, letter string) string {
	for field := range strings.SplitSeq(string(body), "\x00") {
		if value, found := strings.CutPrefix(field, letter); found {
			return value
		}
	}
	return ""
}
