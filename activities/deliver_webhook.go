package activities

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/pacing"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *activities) postEvents(ctx context.Context, in wire.DeliverInput, events []spec.Event) wire.SendResult {
	result := a.post(ctx, fetch.Message{
		URL: in.Target.Webhook, Credential: in.Target.Credential, Timeout: in.Timeout,
		ID: messageID(events), Body: sink.EventsEnvelope(events, time.Now()),
	})
	if result.Refusal == "" {
		result.Delivered = len(events)
	}
	return result
}

// messageID covers every event, so a receiver that drops repeated IDs never drops a batch that has grown.
func messageID(events []spec.Event) string {
	hash := sha256.New()
	for _, event := range events {
		_, _ = fmt.Fprintf(hash, "%q%q", event.Watch, event.ID)
	}
	return fmt.Sprintf("msg_%x", hash.Sum(nil)[:16])
}

// post returns an empty result if the target took the message. A refusal names only the origin and
// quotes no reply: a webhook's path is often its secret.
func (a *activities) post(ctx context.Context, message fetch.Message) wire.SendResult {
	origin, err := weburl.Origin(message.URL)
	if err != nil {
		return refusal("webhook: %v", err)
	}
	reply, failure := a.client.Post(ctx, message)
	if failure == nil && reply.Renewed {
		reply, failure = a.client.Post(ctx, message)
	}
	if failure != nil {
		return refusal("webhook %s: %s", origin, failure.Message)
	}
	if reply.Status/100 == 2 {
		return wire.SendResult{}
	}
	result := refusal("webhook %s: HTTP %d", origin, reply.Status)
	if reply.Status/100 == 3 {
		result.Refusal += "; a redirect is not followed, so give the final URL"
	}
	result.Final = reply.Status == http.StatusGone // as Standard Webhooks asks
	result.RetryAfter = pacing.Read(reply.Status, reply.Headers, time.Now()).For
	return result
}
