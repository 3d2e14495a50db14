package view

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestAdviceAndEachChangeOfHealthAreLoggedOnce(t *testing.T) {
	var log strings.Builder
	progress := NewProgress(Screen{Out: &log})
	for _, status := range []spec.Status{
		{Advice: &spec.Advice{Reason: spec.AdviceEmptyPolls, Message: "3 polls"}},
		{Advice: &spec.Advice{Reason: spec.AdviceEmptyPolls, Message: "4 polls"}, Unhealthy: "HTTP 500"},
		{Unhealthy: "HTTP 503"},
		{},
		{Unhealthy: "HTTP 500"},
		{Receipt: &spec.Receipt{}},
	} {
		progress.Show(status, time.Time{})
	}
	assert.Regexp(t, `^\S+ advice: 3 polls\n\S+ unhealthy: HTTP 500\n\S+ healthy again\n\S+ unhealthy: HTTP 500\n$`, log.String())
}
