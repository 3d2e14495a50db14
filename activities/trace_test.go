package activities

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/otel/attribute"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestASpansAddressHasNoUserOrQuery(t *testing.T) {
	for url, want := range map[string]struct{ name, address string }{
		"https://me:secret@api.test/jobs/1?key=secret#secret": {"GET", "https://api.test/jobs/1"},
		"postgres://me:secret@db.test/app?password=secret":    {"postgres", "postgres://db.test/app"},
		"check:stack": {"check", "check:stack"},
	} {
		name, attributes := describeRequest(source.Request{URL: url})
		assert.Equal(t, want.name, name)
		assert.Contains(t, attributes, attribute.String("url.full", want.address))
		for _, a := range attributes {
			assert.NotContains(t, a.Value.AsString(), "secret")
		}
	}
}
