package port

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// serve returns the address of a server, and the number of connections that it has taken.
func serve(t *testing.T, handle func(net.Conn)) (string, *atomic.Int64) {
	listener, count := listen(t), new(atomic.Int64)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			count.Add(1)
			go func() {
				defer func() { _ = conn.Close() }()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String(), count
}

// says replies a byte at a time, and then hangs up.
func says(reply string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 4096))
		for i := range len(reply) {
			_, _ = conn.Write([]byte{reply[i]})
		}
	}
}

func ask(t *testing.T, protocol Protocol, url string) (source.Response, *source.Error) {
	return Source{Dial: new(net.Dialer).DialContext, Ask: protocol}.Do(t.Context(), source.Request{URL: url, Timeout: time.Minute})
}

func postgresMessage(kind, body string) string {
	return kind + string(binary.BigEndian.AppendUint32(nil, uint32(4+len(body)))) + body
}

func postgresError(code, message string) string {
	return postgresMessage("E", "SFATAL\x00C"+code+"\x00M"+message+"\x00\x00")
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		protocol Protocol
		reply    string
		status   int
		answer   string
	}{
		{TCP, "", 200, "accepts connections"},
		{Postgres, postgresMessage("R", "\x00\x00\x00\x00"), 200, "takes log-ins"},
		{Postgres, postgresMessage("R", "\x00\x00\x00\x0aSCRAM-SHA-256\x00\x00"), 200, "takes log-ins"},
		{Postgres, postgresError("28000", "no pg_hba.conf entry"), 200, "takes log-ins"},
		{Postgres, postgresError("57P03", "the database system is starting up"), 503, "the database system is starting up (57P03)"},
		{Postgres, postgresError("57P01", "terminating"), 503, "terminating (57P01)"},
		{Postgres, postgresMessage("R", "oops"), 503, "does not speak Postgres"},
		{Postgres, postgresMessage("E", "Mno code\x00\x00"), 503, "does not speak Postgres"},
		{Postgres, "Ecould not fork new process\n\x00", 503, "does not speak Postgres"},
		{Redis, "+PONG\r\n", 200, "PONG"},
		{Redis, "-NOAUTH Authentication required.\r\n", 200, "asks for a password"},
		{Redis, "-LOADING Redis is loading\r\n", 503, "LOADING Redis is loading"},
		{Redis, "-MASTERDOWN Link is down\r\n", 503, "MASTERDOWN Link is down"},
		{Redis, "+OK POP3 ready\r\n", 503, "does not speak Redis"},
		{Redis, strings.Repeat("+PONG", 1000), 503, "does not speak Redis"},
	} {
		address, _ := serve(t, says(c.reply))
		got, err := ask(t, c.protocol, "tcp://"+address)
		require.Nil(t, err, c.reply)
		assert.Equal(t, c.status, got.Status, c.reply)
		assert.Equal(t, c.answer, got.Answer)
	}
}

func spoken() map[string]Protocol {
	return map[string]Protocol{"postgres": Postgres, "redis": Redis, "grpc": GRPC, "grpcs": GRPCOverTLS(noTLSSettings)}
}

func TestAnotherProtocolIsNeitherReadyNorGone(t *testing.T) {
	for name, server := range map[string]func(net.Conn){
		"hangs up":  says(""),
		"http":      says("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"),
		"vnc":       says("RFB 003.008\n"),
		"cut short": says("R\x00\x00\x00\x08\x00"),
		"half pong": says("+PONG"),
		"echo":      func(conn net.Conn) { _, _ = io.Copy(conn, io.LimitReader(conn, 14)) },
	} {
		for scheme, protocol := range spoken() {
			address, connections := serve(t, server)
			got, err := ask(t, protocol, scheme+"://"+address)
			if err != nil {
				assert.Equal(t, source.Error{Kind: source.Network, Sent: true, Message: err.Message}, *err, "%s to %s", scheme, name)
			} else {
				assert.Equal(t, 503, got.Status, "%s to %s", scheme, name)
			}
			assert.EqualValues(t, 1, connections.Load(), "%s to %s: a budget counts one request", scheme, name)
		}
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	address, _ := serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for scheme, protocol := range spoken() {
		request := source.Request{URL: scheme + "://" + address, Timeout: 50 * time.Millisecond}
		_, err := Source{Dial: new(net.Dialer).DialContext, Ask: protocol}.Do(t.Context(), request)
		assert.Equal(t, &source.Error{Kind: source.Network, Sent: true, Message: "no answer in time"}, err, scheme)
	}
}

func TestAClosedPortIsAbsent(t *testing.T) {
	listener := listen(t)
	require.NoError(t, listener.Close())
	_, err := ask(t, TCP, "tcp://"+listener.Addr().String())
	require.NotNil(t, err)
	assert.True(t, err.Absent, err.Message)
}

func TestAnUnknownHostIsNotAbsent(t *testing.T) {
	var dialled string
	dial := func(_ context.Context, _, address string) (net.Conn, error) {
		dialled = address
		return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Name: "db", IsNotFound: true}}
	}
	_, err := Source{Dial: dial, Ask: Postgres}.Do(t.Context(), source.Request{URL: "postgres://DB", Timeout: time.Minute})
	assert.Equal(t, &source.Error{Kind: source.Network, Sent: true, Message: "no such host: db"}, err)
	assert.Equal(t, "db:5432", dialled)
}
