package activities

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/pacing"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *activities) postEvents(ctx context.Context, in wire.DeliverInput, events []spec.Event) wire.SendResult {
	return a.postAbout(ctx, in, events, fetch.Message{Body: sink.EventsEnvelope(events, time.Now())})
}

// postEach posts one message for each event, in order, until one is refused or it is time to report.
func (a *activities) postEach(ctx context.Context, in wire.DeliverInput, events []spec.Event) (result wire.SendResult) {
	until := time.Now().Add(reportEvery)
	for i, event := range events {
		if message, err := messageFor(in.Body, event); err != nil {
			result = refusal("deliver.body, on event %s: %v", event.ID, err)
			result.Refused.Rejected = 1
		} else {
			result = a.postAbout(ctx, in, events[i:i+1], message)
		}
		if result.Delivered += i; result.Refusal != "" || ctx.Err() != nil || time.Now().After(until) {
			break
		}
	}
	return result
}

// messageFor returns a message with the body that an expression makes of an event.
func messageFor(expression string, event spec.Event) (fetch.Message, error) {
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	input, err := scope.Decode(inbox.AppendLine(nil, event))
	if err != nil {
		return fetch.Message{}, err
	}
	value, err := scope.Value(expression, input)
	if err != nil {
		return fetch.Message{}, err
	} else if value == nil {
		return fetch.Message{}, errors.New("gave nothing to send")
	}
	message := fetch.Message{Body: []byte(jq.Text(value)), Custom: true}
	if !json.Valid(message.Body) {
		message.ContentType = "text/plain; charset=utf-8"
	}
	return message, nil
}

// postAbout posts a message whose body stands for some events.
func (a *activities) postAbout(ctx context.Context, in wire.DeliverInput, events []spec.Event, message fetch.Message) wire.SendResult {
	message.URL, message.Credential, message.Timeout, message.ID = in.Target.Webhook, in.Target.Credential, in.Timeout, messageID(events)
	result, status := a.post(ctx, message)
	if result.Refusal == "" {
		result.Delivered = len(events)
	} else if isRejection(status) {
		result.Refused.Rejected = len(events)
	}
	return result
}

// isRejection reports whether a status blames the message, and not the webhook's address, credential or load.
func isRejection(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout, http.StatusGone, http.StatusTooManyRequests:
		return false
	}
	return status/100 == 4
}

// messageID covers every event, so a receiver that drops repeated IDs never drops a batch that has grown.
func messageID(events []spec.Event) string {
	hash := sha256.New()
	for _, event := range events {
		_, _ = fmt.Fprintf(hash, "%q%q", event.Watch, event.ID)
	}
	return fmt.Sprintf("msg_%x", hash.Sum(nil)[:16])
}

// post returns an empty result if the target took the message, and the status if there was a reply. A refusal names
// only the origin, or the credential that holds the URL, and quotes no reply: a webhook's path is often its secret.
func (a *activities) post(ctx context.Context, message fetch.Message) (_ wire.SendResult, status int) {
	name, err := weburl.Origin(message.URL)
	if message.URL == "" {
		name = fmt.Sprintf("of credential %q", message.Credential)
	} else if err != nil {
		return refusal("webhook: %v", err), 0
	}
	reply, failure := a.client.Post(ctx, message)
	if failure == nil && reply.Renewed {
		reply, failure = a.client.Post(ctx, message)
	}
	if failure != nil {
		return refusal("webhook %s: %s", name, failure.Message), 0
	}
	if reply.OK() {
		return wire.SendResult{}, reply.Status
	}
	result := refusal("webhook %s: HTTP %d", name, reply.Status)
	if reply.Status/100 == 3 {
		result.Refusal += "; a redirect is not followed, so give the final URL"
	}
	result.Final = reply.Status == http.StatusGone // as Standard Webhooks asks
	result.RetryAfter = pacing.Read(reply.Status, reply.Headers, time.Now()).For
	return result, reply.Status
}
