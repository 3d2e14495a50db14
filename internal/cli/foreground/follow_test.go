package foreground

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestACancelSaysWhatBecomesOfTheJob(t *testing.T) {
	submits, abandons := spec.Wait{Submit: &spec.Submit{}}, spec.Wait{Abandon: &spec.Abandon{}}
	assert.Contains(t, cancelAdvice(submits), "goes on")
	assert.Contains(t, cancelAdvice(abandons), "may leave a job running")
	assert.Contains(t, cancelAdvice(spec.Group{Waits: map[string]spec.Wait{"a": submits, "b": abandons}}), "may leave a job running")
	for _, run := range []spec.Spec{nil, spec.Wait{}, spec.Watch{}} {
		assert.NotContains(t, cancelAdvice(run), "job")
	}
}
