package world

import (
	"fmt"
	"net/http"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

const (
	keyHeader = "Idempotency-Key"
	// firstSubmitTakes is longer than the calm before an outage, so that outages meet submits in flight.
	firstSubmitTakes = 7 * time.Second
)

// owning is how a wait starts its job.
type owning int

const (
	started owning = iota // the job runs already
	keyed
	keyless
)

// fields returns the YAML that says where the job is.
func (o owning) fields(url string) string {
	switch o {
	case keyed:
		return fmt.Sprintf("submit: {url: %s, poll_url: .job, idempotency_header: %s}", url, keyHeader)
	case keyless:
		return fmt.Sprintf("submit: {url: %s, poll_url: .job}", url)
	}
	return "url: " + url
}

// submit starts a job, unless its key is known. Every other submit is spoilt, and most of those have their effect all the same.
func (t *Target) submit(r *reply, request *http.Request, entry *judge.Request) {
	if roll := t.faults.IntN(2 * len(Faults())); roll < len(Faults()) {
		r.fault = Faults()[roll]
	}
	if len(t.run.Requests) == 0 {
		r.delay = firstSubmitTakes
	}
	key := request.Header.Get(keyHeader)
	turnedAway := r.fault == judge.RateLimit || r.variant == 0 && (r.fault == judge.ServerError || r.fault == judge.Reset)
	if entry.Started = !turnedAway && (key == "" || key != t.job.key); entry.Started {
		t.job.key = key
	} else if !turnedAway {
		t.run.Moves[judge.SubmitRepeated]++
	}
	entry.Fault, r.body = r.fault, map[string]string{"job": t.ID()}
}
