package pollkeeper

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestTheStatusOfAnEndedWaitHasTheJobOfItsReceipt(t *testing.T) {
	receipt := &spec.Receipt{Job: &spec.Job{URL: "https://api.test/exports/1", Abandoned: true}}
	for name, last := range map[string]spec.Status{
		"never queried":           {},
		"last seen as it submits": {Submitting: true},
		"last seen abandoning":    {Job: &spec.Job{URL: receipt.Job.URL, Abandoning: true}},
	} {
		status := withReceipt(last, receipt)
		assert.Equal(t, receipt.Job, status.Job, name)
		assert.False(t, status.Submitting, name)
	}
}
