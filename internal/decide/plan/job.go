package plan

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/spec"
)

// jobRequests returns how many requests a wait's submit and abandon take from its budget, if none of them fails.
func (h traits) jobRequests() (count float64) {
	if h.submit {
		count++
	}
	if h.abandon {
		count += spec.AbandonRequests
	}
	return count
}

// addJob describes and checks the requests that start and stop the job.
func (p *Plan) addJob(w spec.Wait) {
	p.Wait.Abandon = w.Abandon
	if w.Submit == nil {
		p.checkLoneAbandon(w)
		return
	}
	submit := *w.Submit
	p.checkSecrets("submit.url", spec.Endpoint{URL: submit.URL, Headers: submit.Headers, Credential: w.Credential})
	submit.Headers = nil // a plan shows no headers, in case one is a secret
	p.Wait.Submit = &submit
	p.warnIf(w.State == "", "job_without_state", "state",
		"is not set, so any 2xx other than 202 from the job's URL counts as its success; set it unless the API answers 202 until the job has ended")
}

// checkLoneAbandon builds the abandon of a wait that has no submit. No reply goes into it, so a fault shows before the run.
func (p *Plan) checkLoneAbandon(w spec.Wait) {
	if w.Abandon == nil {
		return
	}
	if _, err := new(job.State).AbandonRequest(&w, ""); err != nil {
		p.warnIf(true, "abandon_cannot_be_sent", "abandon",
			"cannot be sent: %s; with no submit it reads no reply, so give it fixed values and a URL on the polled origin", err.Message)
	}
}
