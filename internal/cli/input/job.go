package input

import (
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/spec"
)

// jobFlags describe the requests that start and stop a wait's job.
type jobFlags struct {
	submit  spec.Submit
	abandon spec.Abandon
}

// jobFlagNames has the flags whose names are not their fields' paths.
var jobFlagNames = map[string]string{
	"submit.url": "--submit", "submit.idempotency_header": "--idempotency-header", "submit.poll_url": "--poll-url",
	"abandon.method": "--abandon",
}

func (f *jobFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.submit.URL, "submit", "", "first start the job, with a request to `URL`")
	flags.StringVar((*string)(&f.submit.Method), "submit-method", "", "the submit's `METHOD` (default POST)")
	flags.StringVar(&f.submit.Body, "submit-body", "", "jq `EXPR` for the submit's body; a string is sent as it is, all else as JSON")
	flags.StringVar(&f.submit.IdempotencyHeader, "idempotency-header", "", "retry the submit, with one key in the header `NAME`")
	flags.StringVar(&f.submit.PollURL, "poll-url", "", "poll the URL that the jq `EXPR` finds in the submit's reply")
	flags.StringVar((*string)(&f.abandon.Method), "abandon", "", "on a cancel or a spent budget, stop the job with `METHOD`, such as DELETE")
	flags.StringVar(&f.abandon.URL, "abandon-url", "", "jq `EXPR` on the submit's reply, for the abandon's URL (default: the polled one)")
}

func (f jobFlags) submits() bool { return f.submit.URL != "" }

// read returns nil for a request that no flag asks for.
func (f jobFlags) read() (submit *spec.Submit, abandon *spec.Abandon, err error) {
	switch s := f.submit; {
	case f.submits():
		submit = &s
	case string(s.Method)+s.Body+s.IdempotencyHeader+s.PollURL != "":
		return nil, nil, exit.Usagef("--submit-method, --submit-body, --idempotency-header and --poll-url need --submit, the URL that starts the job")
	}
	switch {
	case f.abandon.Method != "":
		abandon = &f.abandon
	case f.abandon.URL != "":
		return nil, nil, exit.Usagef("--abandon-url needs --abandon, the method that stops the job")
	}
	return submit, abandon, nil
}
