package source

import "time"

// Kind says why a request gave no response.
type Kind int

// Network and CredentialOutage are worth a retry, and so is Postponed after its pause. The others are not.
const (
	// Network is a failed dial, a reset, a timeout, or a truncated or corrupt body.
	Network Kind = iota
	// Certificate is a server certificate that does not verify.
	Certificate
	// Refused is a request that the guard or the credential's origins or methods forbid, or that cannot be written.
	Refused
	// Credential is an unknown credential or an unreadable secret.
	Credential
	// CredentialOutage is a secret whose source is down for now.
	CredentialOutage
	// BodyTooLarge is a body that is over the size limit. A Stream has no such limit.
	BodyTooLarge
	// HeadersTooLarge is a response whose headers are over the size limit.
	HeadersTooLarge
	// Redirects is a chain of over 5 hops, a bad Location, or a redirect that would change the method.
	Redirects
	// Postponed is a redirect whose Retry-After is too long to wait out, or reaches past the context's deadline.
	Postponed
	// CheckFailed is a named check that says that a retry is of no use, or that cannot be run.
	CheckFailed
)

// Error is a request that gave no response.
type Error struct {
	Kind Kind
	// Sent is false only if it failed before any attempt to connect, so that no budget is spent.
	Sent bool
	// Absent is true if the address itself refused the connection, so that nothing listens there. A proxy's refusal does not count.
	Absent bool
	// Unreached is true if no connection came about, so that the server cannot have seen the request.
	Unreached bool
	// Message is short, and holds no query and no secret.
	Message string
	// Pause is what a Postponed redirect asked for, and Redirect is its place in the chain, from 1.
	Pause    time.Duration
	Redirect int
}

func (e *Error) Error() string { return e.Message }
