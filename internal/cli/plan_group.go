package cli

import (
	"maps"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (s *sheet) group(g *plan.Group) {
	ends := "any other outcome of one ends the group"
	if g.Need == spec.NeedAny {
		ends = "the first that is satisfied ends the group"
	}
	s.row("Need", "%s of %s; %s and cancels the rest", g.Need, quantity(len(g.Members), "wait"), ends)
	for _, name := range slices.Sorted(maps.Keys(g.Members)) {
		s.gap()
		s.row("Member", "%s", name)
		s.run(g.Members[name], func() {})
	}
	s.gap()
	s.row("Together", "for at most %s, if no member ends the group early", g.Time)
	s.spend(g.Load)
	s.loadNotes(g.Load)
}
