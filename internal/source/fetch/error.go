package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
)

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return "no answer within " + time.Duration(e).Round(time.Millisecond).String()
}

// describe classifies an error from sending a request.
func describe(ctx context.Context, err error, token *credential.Token) *source.Error {
	if refusal, ok := errors.AsType[*netguard.Refusal](err); ok {
		return &source.Error{Kind: source.Refused, Message: refusal.Error()}
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &source.Error{Kind: source.Certificate, Sent: true, Message: "the certificate does not verify: " + safeText(bad.Err, token)}
	}
	if errors.Is(err, errHeadersTooLarge) {
		return &source.Error{Kind: source.HeadersTooLarge, Sent: true, Message: err.Error()}
	}
	message := cause(ctx, err, token)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		message = "proxy: " + message
	}
	return &source.Error{Kind: source.Network, Sent: true, Absent: refusedConnection(ctx, err), Message: message}
}

// describeBody classifies an error from reading a body.
func describeBody(ctx context.Context, err error, token *credential.Token) *source.Error {
	failure := &source.Error{Kind: source.Network, Sent: true}
	switch {
	case errors.Is(err, errTooLarge):
		failure.Kind, failure.Message = source.BodyTooLarge, errTooLarge.Error()
	case ctx.Err() != nil:
		failure.Message = cause(ctx, err, token) + " (the body was unfinished)"
	case errors.Is(err, io.ErrUnexpectedEOF):
		failure.Message = "the body was cut short"
	default:
		failure.Message = "the body is unreadable: " + cause(ctx, err, token)
	}
	return failure
}

func cause(ctx context.Context, err error, token *credential.Token) string {
	if timeout, ok := errors.AsType[timeoutError](context.Cause(ctx)); ok {
		return timeout.Error()
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return "no such host: " + dns.Name
	} else if ok {
		return "could not look up " + dns.Name
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the server does not speak TLS; should the URL start with http://?"
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return "cancelled"
	case ctx.Err() != nil, errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "connection reset"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errNoReply.Error()
	}
	return safeText(err, token)
}

// safeText gives the innermost error's text up to the first quote or question
// mark. What follows could be a URL's query or a server's own bytes, and so hold a secret.
func safeText(err error, token *credential.Token) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	text := token.RedactString(err.Error())
	if at := strings.IndexAny(text, "\"?\r\n"); at >= 0 {
		text = text[:at]
	}
	text = strings.TrimPrefix(strings.ToValidUTF8(text[:min(len(text), 200)], ""), "x509: ")
	if text = strings.TrimRight(text, ": "); text == "" {
		return "the request failed"
	}
	return text
}
