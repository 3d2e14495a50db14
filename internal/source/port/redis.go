package port

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

// Redis sends PING, and reads one line.
func Redis(_ context.Context, conn net.Conn, _ *url.URL) (source.Response, error) {
	if _, err := io.WriteString(conn, "*1\r\n$4\r\nPING\r\n"); err != nil {
		return source.Response{}, err
	}
	raw, err := bufio.NewReader(conn).ReadSlice('\n')
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
		return source.Response{}, err
	}
	line := strings.TrimSpace(string(raw))
	switch word, _, _ := strings.Cut(line, " "); {
	case line == "+PONG":
		return ready("PONG"), nil
	case word == "-NOAUTH", word == "-NOPERM":
		return ready("asks for a password"), nil
	case strings.HasPrefix(line, "-"):
		return notReady("%s", line[1:]), nil
	}
	return wrongProtocol("Redis"), nil
}
