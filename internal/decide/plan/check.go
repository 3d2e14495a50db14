package plan

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// withoutHTTP drops what does not apply to a port, a file or a named check.
func (p *Polling) withoutHTTP() {
	p.Method, p.Validators.Headers = "", []string{}
	p.Retry.Statuses, p.Retry.RateLimited403, p.Retry.DeniedFor = []StatusRange{}, false, 0
}

func (p *Plan) checkAwaitedStatus(w spec.Wait) {
	status := wait.AwaitedErrorStatus(&w)
	advice := fmt.Sprintf("set statuses: {%d: success}", status)
	if status == 404 || status == 410 {
		advice = "leave out state and set gone: true, or " + advice
	}
	p.warnIf(status != 0, "state_awaits_error_status", "state", "is not read for an HTTP %d, so it never sees one; %s", status, advice)
}
