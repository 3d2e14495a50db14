package world

import (
	"encoding/json"
	"net/http"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	webhookPath = "/webhook/"
	// Each of the webhook's two faults spoils one delivery in this many.
	deliveryOdds = 20
)

// receive is a watch's webhook. It drops repeats by ID, as a consumer must, and always rejects the events of some keys.
func (t *Target) receive(out http.ResponseWriter, request *http.Request) {
	var event spec.Event
	if json.NewDecoder(request.Body).Decode(&event) != nil { // the worker died as it sent
		out.WriteHeader(http.StatusRequestTimeout)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch roll := t.faults.IntN(deliveryOdds); {
	case roll == 0:
		t.run.Moves[judge.WebhookFailed]++
		out.WriteHeader(http.StatusServiceUnavailable)
	case judge.Rejects(event.Key):
		out.WriteHeader(http.StatusUnprocessableEntity)
	case roll == 1:
		t.accept(event)
		t.run.Moves[judge.WebhookFailed]++
		reset(http.NewResponseController(out))
	default:
		t.accept(event)
	}
}

func (t *Target) accept(event spec.Event) {
	line, err := json.Marshal(event)
	if err != nil {
		panic(err)
	}
	if !t.feed.accepted[event.ID] {
		t.feed.accepted[event.ID] = true
		t.run.Sink = append(append(t.run.Sink, line...), '\n')
	}
}
