package input

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/spec"
)

// storeFlags are the fields that go with a store, which both "watch" and "update" take. Its JSON has those that were given.
type storeFlags struct {
	Store     *bool          `json:"store,omitempty"`
	Changes   []spec.Change  `json:"changes,omitempty"`
	Deletions spec.Deletions `json:"deletions,omitzero"`
	Retain    spec.Duration  `json:"retain,omitempty"`
}

func (f *storeFlags) register(flags *pflag.FlagSet) {
	flags.VarPF(optionalBoolFlag{&f.Store}, "store", "", "keep a watch's keys and events in the worker's store, with no cap").NoOptDefVal = "true"
	flags.Var((*changesFlag)(&f.Changes), "changes", "send these `CHANGES`: new,updated (default), and with --store also deleted")
	flags.Var((*fractionFlag)(&f.Deletions.AtMost), "deletions-at-most", "send no deletion if over this `FRACTION` of the keys vanish at once (default 0.5)")
	flags.Var((*Duration)(&f.Retain), "retain", "keep delivered events in the store for `DURATION` (default 7d)")
}

// changesFlag takes names with commas between them, and may be repeated. The spec's check refuses those that it does not know.
type changesFlag []spec.Change

func (f *changesFlag) Type() string { return "strings" }

func (f *changesFlag) String() string {
	var names []string
	for _, change := range *f {
		names = append(names, string(change))
	}
	return strings.Join(names, ",")
}

func (f *changesFlag) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		*f = append(*f, spec.Change(strings.TrimSpace(name)))
	}
	return nil
}

type fractionFlag float64

func (f *fractionFlag) Type() string { return "float" }

func (f *fractionFlag) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }

func (f *fractionFlag) Set(value string) error {
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 && n <= 1 {
		*f = fractionFlag(n)
		return nil
	}
	return errors.New("must be a fraction above 0 and at most 1, such as 0.8")
}
