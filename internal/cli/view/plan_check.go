package view

import (
	"cmp"

	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// request writes what a poll asks.
func (e *explanation) request(p *plan.Polling) {
	switch {
	case weburl.IsPortOrFile(p.URL):
		e.row("Request", "%s, within %s", p.URL, p.Interval.Timeout)
		return
	case p.Check != "":
		e.row("Request", "the check %s from the worker's config", p.Check)
		e.rowIf("Args", string(p.Args))
	default:
		e.row("Request", "%s %s", p.Method, cmp.Or(p.URL, "the job's URL"))
		e.rowIf("Body", p.Body)
	}
	e.row("", "read as %s, within %s%s", p.Format, p.Interval.Timeout, clause(p.Credential != "", ", with the credential %s", p.Credential))
}

// healthRule says what satisfies a wait that has no state.
func healthRule(p *plan.Polling, gone bool) string {
	const otherwise = " is success; anything else is pending"
	switch scheme := weburl.Scheme(p.URL); {
	case p.Check != "":
		return "an answer, whatever it says, is success; exit 65 or a fatal error ends the wait; any other failure is pending"
	case gone && scheme == "file":
		return "a missing file" + otherwise
	case gone && weburl.IsPortOrFile(p.URL):
		return "a refused connection" + otherwise
	case gone:
		return "a 404, a 410 or a refused connection is success; a 2xx, a 5xx and other network errors are pending"
	case scheme == "file":
		return "a path that exists" + otherwise
	case scheme == "tcp":
		return "an accepted connection" + otherwise
	case scheme == "postgres", scheme == "postgresql":
		return "a server that takes or asks for a log-in" + otherwise
	case scheme == "redis":
		return "PONG, or a demand for a password," + otherwise
	case scheme == "grpc", scheme == "grpcs":
		return "SERVING from the health service is success; a demand for a credential ends the wait; anything else is pending"
	}
	return "a 2xx other than 202 is success; 202, 404, 5xx and network errors are pending"
}
