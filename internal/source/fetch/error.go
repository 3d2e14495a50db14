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

	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
)

// Kind says why a request gave no response.
type Kind int

// Network and CredentialOutage are worth a retry, and Postponed after its pause; the others are not.
const (
	// Network is a failed dial, a reset, a timeout, or a truncated or corrupt body.
	Network Kind = iota
	// Certificate is a server certificate that does not verify.
	Certificate
	// Refused is a request that the guard or the credential's origins forbid, or that cannot be written.
	Refused
	// Credential is an unknown credential or an unreadable secret.
	Credential
	// CredentialOutage is a secret whose source is down for now.
	CredentialOutage
	// TooLarge is a body or headers past their limit.
	TooLarge
	// Redirects is a chain of over 5 hops, or a bad Location.
	Redirects
	// Postponed is a redirect whose Retry-After is too long to wait out, or reaches past the context's deadline.
	Postponed
)

// Error is a request that gave no response.
type Error struct {
	Kind Kind
	// Sent is false only if it failed before any attempt to connect, so that no budget is spent.
	Sent bool
	// Message is short, and holds no query and no secret.
	Message string
	// Pause is what a Postponed redirect asked for, and Redirect is its place in the chain, from 1.
	Pause    time.Duration
	Redirect int
}

func (e *Error) Error() string { return e.Message }

// BodyTooLarge reports whether the body passed the limit that a Stream does not have.
func (e *Error) BodyTooLarge() bool { return e.Kind == TooLarge && e.Message == errTooLarge.Error() }

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return "no answer within " + time.Duration(e).Round(time.Millisecond).String()
}

// describe sorts a transport's error.
func describe(ctx context.Context, err error, token *credential.Token) *Error {
	if refusal, ok := errors.AsType[*netguard.Refusal](err); ok {
		return &Error{Kind: Refused, Message: refusal.Error()}
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Kind: Certificate, Sent: true, Message: "the certificate does not verify: " + safeText(bad.Err, token)}
	}
	// net/http has no error value for this.
	if text := err.Error(); strings.Contains(text, "response headers exceeded") || strings.Contains(text, "header list larger") {
		return &Error{Kind: TooLarge, Sent: true, Message: "the response's headers are over the limit of 256 KiB"}
	}
	message := cause(ctx, err, token)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		message = "proxy: " + message
	}
	return &Error{Kind: Network, Sent: true, Message: message}
}

// describeBody sorts an error from reading a body.
func describeBody(ctx context.Context, err error, token *credential.Token) *Error {
	failure := &Error{Kind: Network, Sent: true}
	switch {
	case errors.Is(err, errTooLarge):
		failure.Kind, failure.Message = TooLarge, errTooLarge.Error()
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
// mark, where URLs' queries and a server's own bytes begin.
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
