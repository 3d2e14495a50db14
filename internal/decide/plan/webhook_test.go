package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestSecretWebhooks(t *testing.T) {
	for webhook, want := range map[string]bool{
		"https://hooks.slack.com/services/T0/B0/x":                   true,
		"https://discord.com/api/webhooks/1/x":                       true,
		"https://acme.webhook.office.com/webhookb2/x":                true,
		"https://example.com/in/9f8e7d6c5b4a39281706f5e4":            true,
		"https://example.com/7c9e6679-7425-40de-944b-e07fc1f90ae7":   true,
		"https://example.com/in?token=x":                             true,
		"https://example.com/hooks/orders-from-the-shop-in-2026?v=2": false,
		"": false,
	} {
		watch := spec.Watch{Endpoint: spec.Endpoint{URL: "https://api.test"}, Deliver: spec.Deliver{Target: spec.Target{Webhook: webhook}}}
		warned := slices.ContainsFunc(ofWatch(watch).Warnings, func(w Warning) bool { return w.Code == "secret_webhook" })
		assert.Equal(t, want, warned, webhook)
	}
}
