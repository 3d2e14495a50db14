package workflows

import (
	"fmt"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Members' receipts are all written to their group's history, which is limited to 50 MiB, and end up in one payload, limited to 2 MiB.
const (
	maxOutputsInHistory = 24 << 20
	maxGroupOutputBytes = 1 << 20
	maxMembersBytes     = 800 << 10 // of the receipts, less their outputs
	groupTransitions    = 2000
	// These leave room for a group's own fields, and for the two warnings about each output that is left out.
	groupFieldsBytes, omissionBytes = 64 << 10, 256
)

// share is how large a member's receipt may be. The zero value is for a wait that is in no group.
type share struct {
	OutputBytes int `json:"output_bytes,omitempty"`
	Transitions int `json:"transitions,omitempty"`
}

func shareOf(group spec.Group) share {
	withOutput := 1
	for _, name := range group.Names() {
		if member := group.Waits[name]; member.Output != "" || member.Result != "" || member.Preset != "" {
			withOutput++
		}
	}
	return share{OutputBytes: maxOutputsInHistory / withOutput, Transitions: min(groupTransitions/len(group.Waits), maxTransitions)}
}

func (s share) limit(receipt *spec.Receipt) {
	if s.OutputBytes > 0 && len(receipt.Output) > s.OutputBytes {
		omitOutput(receipt, fmt.Sprintf("the output was left out: in a group this large, the limit for each is %d KiB", s.OutputBytes>>10))
	}
}

// brief returns a receipt with no output, and small enough that one for each member fits a payload.
func brief(receipt spec.Receipt, members int) spec.Receipt {
	receipt.OutputOmitted = receipt.OutputOmitted || len(receipt.Output) > 0 && string(receipt.Output) != "null"
	receipt.Output = nil
	if wire.StoredSize(receipt) > maxMembersBytes/members {
		abridge(&receipt)
	}
	return receipt
}

// withOutputs returns the members' brief receipts, with as many of their outputs as fit. Satisfied members go first.
func (g *grouper) withOutputs() map[string]spec.Receipt {
	// Even abridged receipts can exceed their share, when JSON's escapes lengthen their text.
	rest := groupFieldsBytes + wire.StoredSize(g.briefs) + wire.StoredSize(g.names) + omissionBytes*len(g.names)
	limit := min(maxGroupOutputBytes, wire.MaxPayloadBytes-rest)
	members, room := map[string]spec.Receipt{}, limit
	satisfied := func(name string) bool { return g.receipts[name].Outcome == spec.Satisfied }
	unsatisfied := func(name string) bool { return !satisfied(name) }
	for _, name := range slices.Concat(slices.DeleteFunc(slices.Clone(g.names), unsatisfied), slices.DeleteFunc(slices.Clone(g.names), satisfied)) {
		receipt := *g.briefs[name]
		receipt.Warnings, receipt.OutputOmitted = slices.Clone(receipt.Warnings), g.receipts[name].OutputOmitted
		switch output := g.receipts[name].Output; {
		case string(output) == "null":
		case len(output) <= room:
			receipt.Output, room = output, room-len(output)
		default:
			omitOutput(&receipt, fmt.Sprintf("the output was left out: a group carries %d KiB in all; see the member's own receipt", limit>>10))
		}
		members[name] = receipt
	}
	return members
}

func abridge(receipt *spec.Receipt) {
	receipt.Description, receipt.Message, receipt.Labels = text.Clip(receipt.Description, 60), text.Clip(receipt.Message, 200), nil
	receipt.Warnings = []string{"this receipt is abridged to fit its group's; see the member's own"}
	receipt.Transitions = []spec.Transition{}
	if job := receipt.Job; job != nil {
		receipt.Job = &spec.Job{URL: text.Clip(job.URL, 200), Abandoned: job.Abandoned}
	}
	if receipt.Last != nil {
		last := *receipt.Last
		last.Progress = nil
		receipt.Last = &last
	}
}
