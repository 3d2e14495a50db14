package plan

import "github.com/pollkeeper/pollkeeper/spec"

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
		return
	}
	submit := *w.Submit
	p.checkSecrets("submit.url", spec.Endpoint{URL: submit.URL, Headers: submit.Headers, Credential: w.Credential})
	submit.Headers = nil // a plan shows no headers, in case one is a secret
	p.Wait.Submit = &submit
	p.warnIf(w.State == "", "job_without_state", "state",
		"is not set, so any 2xx other than 202 from the job's URL counts as its success; set it unless the API answers 202 until the job has ended")
}
