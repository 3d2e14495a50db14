package plan

import (
	"math"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Group is the plan of each of a group's waits, and their load together.
type Group struct {
	Need spec.Need `json:"need"`
	// Time is the longest that any member may take.
	Time    spec.Duration   `json:"time"`
	Members map[string]Plan `json:"members"`
	Load    Load            `json:"load"`
}

func ofGroup(written spec.Group) Plan {
	g := written.WithDefaults()
	p := newPlan(spec.KindGroup, g.Meta, nil)
	p.Group = &Group{Need: g.Need, Members: map[string]Plan{}, Load: Load{Per: PerRun}}
	for _, name := range g.Names() {
		member, load := ofWait(g.Waits[name]), &p.Group.Load
		p.Group.Members[name], p.Group.Time = member, max(p.Group.Time, member.Budget.Time)
		load.Quiet, load.Worst = load.Quiet.plus(member.Load.Quiet), load.Worst.plus(member.Load.Worst)
		load.Paged = load.Paged || member.Load.Paged
		for _, warning := range member.Warnings {
			warning.Field = "waits." + name + "." + warning.Field
			p.Warnings = append(p.Warnings, warning)
		}
		own := written.Waits[name].Budget.Time
		p.warnIf(own > member.Budget.Time, "time_over_group", "waits."+name+".budget.time", "%s is cut to the group's %s", own, g.Budget.Time)
	}
	return p
}

func (s Spend) plus(more Spend) Spend {
	cost := decimal.NewFromFloat(s.Cost).Add(decimal.NewFromFloat(more.Cost)).InexactFloat64()
	return Spend{Polls: s.Polls + more.Polls, Requests: s.Requests + more.Requests, Cost: min(cost, math.MaxFloat64), Actions: s.Actions + more.Actions, Queries: s.Queries + more.Queries}
}
