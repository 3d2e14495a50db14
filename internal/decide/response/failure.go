package response

import (
	"strconv"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Failure returns the attempt for a request that got no response.
func Failure(err *source.Error) meter.Attempt {
	attempt := meter.Attempt{Result: meter.Fatal, Unsent: !err.Sent, Cause: text.Clip(err.Message, 500)}
	switch err.Kind {
	case source.Network, source.CredentialOutage:
		attempt.Result = meter.Failed
	case source.Certificate:
		attempt.Reason = spec.ReasonUnreachable
	case source.Refused:
		attempt.Reason = spec.ReasonRefused
	case source.Credential:
		attempt.Reason, attempt.Denied = spec.ReasonCredential, true
	case source.BodyTooLarge, source.HeadersTooLarge:
		attempt.Reason = spec.ReasonTooLarge
	case source.Redirects:
		attempt.Reason = spec.ReasonHTTPStatus
	case source.CheckFailed:
		attempt.Reason = spec.ReasonCheckFailed
	case source.Postponed:
		attempt.Result, attempt.Pause, attempt.PauseBy = meter.Deferred, err.Pause, redirectPause+strconv.Itoa(err.Redirect)
	}
	return attempt
}

// redirectPause, with a number after it, names the pause of one redirect in a chain. The meter stores
// the name and WaitedRedirect reads it back, so another wording would make runs under way pause twice.
const redirectPause = "Retry-After on redirect "

// WaitedRedirect returns which redirect's pause the run has slept through since its last request, or 0.
// The chain begins again, since its cookies and signed URLs are not stored, and so meets that redirect anew.
func WaitedRedirect(spend *meter.Meter) (redirect int) {
	if digits, ok := strings.CutPrefix(spend.PacedBy, redirectPause); ok && spend.LastAt.Before(spend.PacedUntil) {
		redirect, _ = strconv.Atoi(digits)
	}
	return redirect
}
