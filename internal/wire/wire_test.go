package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestFingerprintFollowsMeaningAndNotSpelling(t *testing.T) {
	fingerprint := func(source string) string {
		parsed, err := spec.ParseAs(spec.KindWait, []byte(source))
		require.NoError(t, err)
		return wire.Fingerprint(parsed)
	}
	base := fingerprint("url: https://ci.test\nbudget: {time: 90m}")
	assert.Equal(t, base, fingerprint(`{"id": "a", "budget": {"time": "1h30m"}, "url": "https://ci.test"}`))
	assert.NotEqual(t, base, fingerprint("url: https://ci.test\nbudget: {time: 91m}"))
}

func TestWorkflowTypesMapToKindsAndBack(t *testing.T) {
	assert.Equal(t, "pollkeeper.Wait", wire.WorkflowOf(spec.KindWait))
	for _, name := range wire.WorkflowTypes() {
		assert.Equal(t, name, wire.WorkflowOf(wire.KindOf(name)))
	}
	assert.Empty(t, wire.KindOf("pollkeeper.Other"))
}

func TestStaticSummaryHasNoQueryOrMarkup(t *testing.T) {
	assert.Equal(t, "wait ci.test/run", wire.StaticSummary(spec.Wait{Endpoint: spec.Endpoint{URL: "https://ci.test/run?key=1"}}))
	assert.Equal(t, "wait `R&D <b> https://ci.test`", wire.StaticSummary(spec.Wait{Meta: spec.Meta{Description: "R&D <b> https://ci.test"}}))
}
