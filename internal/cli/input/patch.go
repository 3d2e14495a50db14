package input

import (
	"encoding/json"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/spec"
)

// PatchFlags are the fields that "update" can change without a file.
type PatchFlags struct {
	every            spec.Duration
	budget           spec.Budget
	description      string
	labels, unlabels []string
	store            storeFlags
	since            spec.Since
	expand           spec.Expand
	deliver          spec.Deliver
}

// Register adds the flags.
func (f *PatchFlags) Register(flags *pflag.FlagSet) {
	flags.Var((*Duration)(&f.every), "every", "`DURATION` between polls")
	flags.Var((*Duration)(&f.budget.Time), "timeout", "give up `DURATION` after the run's start")
	flags.Var((*Count)(&f.budget.Polls), "max-polls", "give up after `N` polls in all")
	flags.Var((*Count)(&f.budget.Requests), "max-requests", "give up after `N` requests in all")
	flags.StringVar(&f.description, "description", "", "`TEXT` for lists and the receipt")
	flags.StringArrayVar(&f.labels, "label", nil, "set the label `NAME=VALUE`; repeatable")
	flags.StringArrayVar(&f.unlabels, "remove-label", nil, "remove the label `NAME`; repeatable")
	flags.Var((*Duration)(&f.since.Window), "since-window", "ask for a range of at most `DURATION` at a time")
	flags.Var((*Count)(&f.expand.Concurrency), "expand-concurrency", "fetch `N` items at once")
	flags.StringVar(&f.deliver.Body, "webhook-body", "", "POST each event on its own, with the body that `EXPR` gives")
	f.store.register(flags)
}

// Encode returns a JSON merge patch, or nil if no flag is set.
func (f PatchFlags) Encode() (json.RawMessage, error) {
	set, err := Labels(f.labels)
	if err != nil {
		return nil, err
	}
	labels := map[string]*string{}
	for name, value := range set {
		labels[name] = &value
	}
	for _, name := range f.unlabels {
		if labels[name] != nil {
			return nil, exit.Usagef("--label and --remove-label both name %q", name)
		}
		labels[name] = nil
	}
	patch, err := json.Marshal(struct {
		Description string             `json:"description,omitempty"`
		Labels      map[string]*string `json:"labels,omitempty"`
		Poll        spec.Poll          `json:"poll,omitzero"`
		Budget      spec.Budget        `json:"budget,omitzero"`
		Since       spec.Since         `json:"since,omitzero"`
		Expand      spec.Expand        `json:"expand,omitzero"`
		Deliver     spec.Deliver       `json:"deliver,omitzero"`
		storeFlags
	}{f.description, labels, spec.Poll{Every: f.every}, f.budget, f.since, f.expand, f.deliver, f.store})
	if string(patch) == "{}" {
		return nil, nil
	}
	return patch, err
}
