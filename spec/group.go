package spec

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/workflowid"
)

const (
	maxMembers   = 200
	maxNameBytes = 100
)

// Group runs waits side by side. It ends as soon as its outcome is known, takes that
// outcome from the member that decided it, and cancels the other members.
type Group struct {
	Meta

	// Waits are the members by name, 200 at most. Each runs under the group's ID, a slash and its name.
	Waits map[string]Wait `json:"waits,omitempty"`
	// Need says whether all members must be satisfied, or any. Default: all.
	Need Need `json:"need,omitempty"`
	// Budget limits how long the group may take.
	Budget GroupBudget `json:"budget,omitzero"`
}

// Need is how many of a group's members must be satisfied.
type Need string

// The needs of a group.
const (
	NeedAll Need = "all" // the first member that ends unsatisfied ends the group
	NeedAny Need = "any" // the first member that is satisfied ends the group
)

// GroupBudget limits how long a group may take.
type GroupBudget struct {
	// Time limits the wall-clock time. It caps each member's budget.time, and is the default for it. Default: the members' own.
	Time Duration `json:"time,omitempty"`
}

// Kind returns [KindGroup].
func (Group) Kind() Kind { return KindGroup }

// Names returns the members' names, sorted.
func (g Group) Names() []string { return sortedKeys(g.Waits) }

// WithDefaults returns the group with its own defaults filled in, and its time budget applied to its members.
func (g Group) WithDefaults() Group {
	g.Need = cmp.Or(g.Need, NeedAll)
	g.Description = cmp.Or(g.Description, fmt.Sprintf("%s of %d waits", g.Need, len(g.Waits)))
	members := make(map[string]Wait, len(g.Waits))
	for _, name := range g.Names() {
		member := g.Waits[name]
		if limit := g.Budget.Time; limit > 0 {
			member.Budget.Time = min(cmp.Or(member.Budget.Time, limit), limit)
		}
		members[name] = member
	}
	g.Waits = members
	return g
}

// Validate returns an error that names the first field at fault.
func (g Group) Validate() error { return cmp.Or(g.check(), checkSize(g)) }

func (g Group) check() error {
	if err := cmp.Or(
		g.checkMeta(),
		require(len(g.Waits) > 0, "waits", "is required: name each wait"),
		require(len(g.Waits) <= maxMembers, "waits", "has %d members, over the limit of %d; split them into several groups", len(g.Waits), maxMembers),
		document.OneOf("need", g.Need, NeedAll, NeedAny),
		notNegative("budget.time", g.Budget.Time),
	); err != nil {
		return err
	}
	for _, name := range g.Names() {
		member := g.Waits[name]
		err := cmp.Or(
			require(name != "" && len(name) <= maxNameBytes && name == text.Line(name), "", "a name must be one line of 1 to %d bytes", maxNameBytes),
			require(member.ID == "", "id", "is not for a member, whose ID comes from the group's"),
			require(!member.FailWorkflow, "fail_workflow", "is for the group, not a member"),
			member.check(),
		)
		if fault, ok := errors.AsType[*document.Error](err); ok {
			fault.Path = document.Join("waits."+name, fault.Path)
		}
		if err != nil {
			return err
		}
	}
	return workflowid.CheckMembers(g.ID, g.Names())
}
