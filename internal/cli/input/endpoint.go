package input

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// endpointFlags fill in the fields that waits and watches share.
type endpointFlags struct {
	meta            spec.Meta
	endpoint        spec.Endpoint
	headers, labels []string
}

// endpointHelp has the words in which the help of wait and watch differs.
type endpointHelp struct{ formats, timeout, every string }

func (f *endpointFlags) Register(flags *pflag.FlagSet, help endpointHelp) {
	e := &f.endpoint
	flags.StringVar((*string)(&e.Format), "format", "", "read the body as `FORMAT`: "+help.formats)
	flags.StringVar(&e.Separator, "separator", "", "the `CHARACTER` between the fields of csv (default: a comma)")
	flags.Var((*Duration)(&e.Budget.Time), "timeout", "give up after `DURATION`: 90s, 2h, 7d (default "+help.timeout+")")
	flags.Var((*Duration)(&e.Poll.Every), "every", "`DURATION` between polls (default "+help.every+")")
	flags.Var((*Count)(&e.Budget.Polls), "max-polls", "give up after `N` polls")
	flags.Var((*Count)(&e.Budget.Requests), "max-requests", "give up after `N` requests, retries included")
	flags.StringVar(&f.meta.ID, "id", "", "the run's `ID`; one that is running is attached to")
	flags.StringArrayVar(&f.labels, "label", nil, "label the run with `NAME=VALUE`; repeatable")
	flags.StringVar(&f.meta.Description, "description", "", "`TEXT` for lists and the receipt (default: the URL)")
	f.registerRequest(flags)
}

func (f *endpointFlags) registerRequest(flags *pflag.FlagSet) {
	flags.StringVar(&f.endpoint.Check, "check", "", "poll the check `NAME` from the worker's config, in place of a URL")
	flags.StringVar((*string)(&f.endpoint.Args), "args", "", "the check's input, as `JSON`; no secrets")
	flags.StringVarP((*string)(&f.endpoint.Method), "method", "X", "", "the `METHOD`: GET (default), or POST with --read-only")
	flags.BoolVar(&f.endpoint.ReadOnly, "read-only", false, "vouch that sending the POST again and again changes nothing")
	flags.StringVar(&f.endpoint.Body, "body", "", "jq `EXPR` for the POST's body; a string is sent as it is, all else as JSON")
	flags.StringVar((*string)(&f.endpoint.Compression), "compression", "", "the result, or else the polled body, is a file compressed with `NAME`: gzip")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send the header `NAME:VALUE`; repeatable; no secrets")
	flags.StringVar(&f.endpoint.Credential, "credential", "", "use the credential `NAME` from the worker's config")
}

func (f endpointFlags) read(url, bearerEnv string) (meta spec.Meta, endpoint spec.Endpoint, err error) {
	meta, endpoint = f.meta, f.endpoint
	endpoint.URL = url
	if bearerEnv != "" {
		if weburl.IsCheck(endpoint.Address()) {
			return meta, endpoint, exit.Usagef("--bearer-env is for an http or https URL; a check sends no token")
		}
		if endpoint.Credential != "" {
			return meta, endpoint, exit.Usagef("--bearer-env and --credential both say how to sign in; use one")
		}
		endpoint.Credential = bearerCredential(bearerEnv)
	}
	if endpoint.Headers, err = pairs("header", ":", f.headers); err == nil {
		meta.Labels, err = Labels(f.labels)
	}
	return meta, endpoint, err
}

// nameFlag rewrites a spec's error to name the flag that the user typed, and not the spec's field. A flag's name is its
// field's path with dashes, unless renamed gives another.
func nameFlag(err error, renamed map[string]string) error {
	if err == nil {
		return nil
	}
	fault, ok := errors.AsType[*document.Error](err)
	if !ok || fault.Path == "" {
		return exit.Usagef("%w", err)
	}
	flag := "--" + strings.NewReplacer(".", "-", "_", "-").Replace(fault.Path)
	switch header, isHeader := strings.CutPrefix(fault.Path, "headers."); {
	case renamed[fault.Path] != "":
		flag = renamed[fault.Path]
	case isHeader:
		flag = "--header " + header
	case fault.Path == "url":
		flag = "URL"
	case fault.Path == "labels", fault.Path == "headers":
		flag = strings.TrimSuffix(flag, "s")
	case fault.Path == "budget.requests":
		flag = "--max-requests"
	case fault.Path == "poll.every", fault.Path == "poll.max":
		flag = "--every"
	}
	return exit.Usagef("%s: %s", flag, fieldsAsFlags.Replace(fault.Message))
}

// fieldsAsFlags rewrites the other fields that a spec's error asks for.
var fieldsAsFlags = strings.NewReplacer("read_only: true", "--read-only", "method: POST", "--method POST", "format: csv", "--format csv",
	"since.until_param", "--until-param", "needs check,", "needs --check,", "set abandon.url", "set --abandon-url")

// addPresetFlag adds --preset, which completes to the presets of these kinds.
func addPresetFlag(command *cobra.Command, name *string, kinds ...spec.Kind) {
	command.Flags().StringVar(name, "preset", "", "take the vendor's rules from the preset `NAME`; \"presets\" lists them")
	_ = command.RegisterFlagCompletionFunc("preset", CompletePresets(kinds...)) // The flag exists, so this cannot fail.
}

// CompletePresets gives a shell the names of the presets of these kinds.
func CompletePresets(kinds ...spec.Kind) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, preset := range spec.Presets() {
			if slices.Contains(kinds, preset.Kind) {
				names = append(names, cobra.CompletionWithDesc(preset.Name, preset.Description))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
