package workflows

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestTheReceiptsOfAFullGroupFitAPayloadWhenEscaped(t *testing.T) {
	g := &grouper{receipts: map[string]*spec.Receipt{}, briefs: map[string]*spec.Receipt{}}
	escaped := func(size int) string { return strings.Repeat("<", size) }
	for i := range 200 {
		g.names = append(g.names, fmt.Sprint(escaped(97), i))
	}
	for _, name := range g.names {
		g.collect(name, &spec.Receipt{
			ID: escaped(255), Description: escaped(1000), Message: escaped(1000), Outcome: spec.Satisfied,
			Last: &spec.Observation{State: escaped(200)}, Output: fmt.Appendf(nil, "%q", strings.Repeat("x", 10<<10)),
		})
	}
	members := g.withOutputs()

	assert.NotEmpty(t, members[g.names[0]].Output)
	assert.Less(t, wire.StoredSize(members)+wire.StoredSize(g.names), wire.MaxPayloadBytes, "the group's warnings repeat the names")
}

func TestAbridgedReceiptsDoNotHideJobsThatStillRun(t *testing.T) {
	g := &grouper{receipts: map[string]*spec.Receipt{}, briefs: map[string]*spec.Receipt{}}
	for i := range 200 {
		g.names = append(g.names, fmt.Sprint(strings.Repeat("<", 97), i))
	}
	stuck := job.State{NotAbandoned: "HTTP 403"}
	for _, name := range g.names {
		g.collect(name, &spec.Receipt{Description: strings.Repeat("<", 1000), Warnings: stuck.Warnings()})
	}
	assert.False(t, job.LeftRunning(g.briefs[g.names[0]]), "the member's own warning is gone")
	assert.Contains(t, strings.Join(g.jobWarnings(), ""), "and 180 more")
	assert.Less(t, wire.StoredSize(g.jobWarnings()), groupFieldsBytes/2)
}
