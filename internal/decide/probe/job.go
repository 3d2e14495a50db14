package probe

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/format/redact"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Submit is the request with which a run would start its job. A probe never sends it.
type Submit struct {
	Method  string `json:"method"`
	Request string `json:"request"` // its host and path
	Body    string `json:"body,omitempty"`
}

func needsSubmitReply(written spec.Wait) bool {
	submit := written.WithDefaults().Submit
	return submit != nil && (submit.PollURL != "" || submit.Keep != "")
}

// trySubmit reports on a wait that starts its job. It polls only if that needs nothing from the submit's reply.
func trySubmit(written spec.Wait, get Get) (r Report, err error) {
	w := written.WithDefaults()
	if needsSubmitReply(written) {
		r = Report{Version: 1, Kind: spec.KindWait, Readable: true, Warnings: []string{
			"nothing was requested, so no rule was tried: the poll needs the submit's reply; to try them, give the url of a job in place of submit"}}
	} else {
		if r, err = tryFirst(written, get); err != nil {
			return r, err
		}
		if r.Wait != nil && r.Wait.Class == spec.ClassSuccess {
			r.Warnings = append(r.Warnings, "this is a success before any submit, so a run could take an earlier job for its own")
		}
	}
	request, fault := new(job.State).SubmitRequest(&w)
	body := redact.For(request.URL, request.Headers).Text(string(request.Body))
	r.Submit = &Submit{Method: string(w.Submit.Method), Request: weburl.Display(w.Submit.URL), Body: text.Clip(body, maxShownBodyBytes)}
	if fault != nil {
		r.Readable, r.Why = false, fault.Message
	}
	return r, nil
}
