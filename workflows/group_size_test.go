package workflows

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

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
