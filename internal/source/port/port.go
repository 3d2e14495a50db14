// Package port is the source of the URLs that ask a server whether it is ready. Each request makes one new connection, through
// no proxy, and sends no credential. A server that is ready gives the status 200, and one that is not 503.
package port

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
)

const maxAnswerBytes = 120

// Protocol asks the server at the other end of conn whether it is ready. Conn is closed when ctx ends.
type Protocol func(ctx context.Context, conn net.Conn, target *url.URL) (source.Response, error)

// Source asks ports in one protocol.
type Source struct {
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	Ask  Protocol
}

// Do implements source.Source. The request must have a Timeout.
func (s Source) Do(ctx context.Context, request source.Request) (source.Response, *source.Error) {
	address, err := weburl.HostPort(request.URL)
	if err != nil {
		return source.Response{}, &source.Error{Kind: source.Refused, Message: err.Error()}
	}
	target, _ := url.Parse(request.URL) // HostPort has parsed it.
	target.Host = address

	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	conn, err := s.Dial(ctx, "tcp", address)
	if err != nil {
		return source.Response{}, fetch.Describe(ctx, err)
	}
	defer func() { _ = conn.Close() }()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	response, err := s.Ask(ctx, conn, target)
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		response, err = wrongProtocol("TLS"), nil
	}
	if err != nil {
		return source.Response{}, fetch.Describe(ctx, err)
	}
	response.URL = request.URL
	return response, nil
}

// TCP takes the connection itself for the answer.
func TCP(context.Context, net.Conn, *url.URL) (source.Response, error) {
	return ready("accepts connections"), nil
}

func ready(answer string) source.Response { return source.Response{Status: 200, Answer: answer} }

func notReady(format string, args ...any) source.Response {
	return source.Response{Status: 503, Answer: text.Clip(fmt.Sprintf(format, args...), maxAnswerBytes)}
}

// wrongProtocol does not quote the reply, as nobody knows what is in it.
func wrongProtocol(name string) source.Response { return notReady("does not speak %s", name) }
