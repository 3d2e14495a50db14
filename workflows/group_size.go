package workflows

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Members' receipts all pass through their group's history, which takes 50 MiB, and end up in one payload, which takes 2.
const (
	maxOutputsInHistory = 24 << 20
	maxGroupOutputBytes = 1 << 20
	maxMembersBytes     = 800 << 10 // of the receipts, less their outputs
	groupTransitions    = 2000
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

// fitted returns the receipts cut down to fit one payload, with outputs of up to outputBytes in all.
// Satisfied members have the first claim on those. A status asks for none, so no limit is to blame.
func fitted(names []string, receipts map[string]*spec.Receipt, outputBytes int) map[string]spec.Receipt {
	fitted, wantsOutputs := map[string]spec.Receipt{}, outputBytes > 0
	satisfied := func(name string) bool { return receipts[name] != nil && receipts[name].Outcome == spec.Satisfied }
	unsatisfied := func(name string) bool { return !satisfied(name) }
	for _, name := range slices.Concat(slices.DeleteFunc(slices.Clone(names), unsatisfied), slices.DeleteFunc(slices.Clone(names), satisfied)) {
		if receipts[name] == nil {
			continue
		}
		receipt := *receipts[name]
		output := receipt.Output
		receipt.Output, receipt.Warnings = nil, slices.Clone(receipt.Warnings)
		if encoded, _ := json.Marshal(receipt); len(encoded) > maxMembersBytes/len(names) { // plain data
			abridge(&receipt)
		}
		switch {
		case string(output) == "null":
		case len(output) <= outputBytes:
			receipt.Output, outputBytes = output, outputBytes-len(output)
		case !wantsOutputs:
			receipt.OutputOmitted = true
		default:
			omitOutput(&receipt, fmt.Sprintf("the output was left out: a group carries %d KiB in all; see the member's own receipt", maxGroupOutputBytes>>10))
		}
		fitted[name] = receipt
	}
	return fitted
}

func abridge(receipt *spec.Receipt) {
	receipt.Description, receipt.Message, receipt.Labels = text.Clip(receipt.Description, 60), text.Clip(receipt.Message, 200), nil
	receipt.Warnings = []string{"this receipt is abridged to fit its group's; see the member's own"}
	receipt.Transitions = []spec.Transition{}
	if receipt.Last != nil {
		last := *receipt.Last
		last.Progress = nil
		receipt.Last = &last
	}
}
