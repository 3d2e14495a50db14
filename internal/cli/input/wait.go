package input

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	decide "github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// WaitFlags describe a wait, or a group of waits. Most flags are parsed straight into the wait field.
type WaitFlags struct {
	shared endpointFlags
	job    jobFlags
	wait   spec.Wait
	until  string
	need   spec.Need
}

// Register adds the flags to command.
func (f *WaitFlags) Register(command *cobra.Command) {
	addPresetFlag(command, &f.shared.endpoint.Preset, spec.KindWait)
	flags, w := command.Flags(), &f.wait
	flags.StringVar(&f.until, "until", "", "succeed once the jq `EXPR` is true")
	flags.BoolVar(&w.Gone, "gone", false, "succeed on a 404, a 410, a refused connection or a missing file")
	flags.StringVar(&w.State, "state-expr", "", "jq `EXPR` for the job's state; needs --success")
	flags.StringSliceVar(&w.Success, "success", nil, "`STATES` that satisfy the wait, with commas between")
	flags.StringSliceVar(&w.Failure, "failure", nil, "`STATES` in which the job has failed")
	flags.StringSliceVar(&w.Pending, "pending", nil, "`STATES` of a job that goes on (default: any other)")
	flags.StringSliceVar(&w.Blocked, "blocked", nil, "`STATES` that are pending on a person")
	flags.StringVar(&w.Progress, "progress", "", "jq `EXPR` for the job's progress")
	flags.StringVar(&w.Output, "output", "", "jq `EXPR` for what the receipt carries")
	flags.StringVar(&w.Result, "result", "", "after success, GET the URL that the jq `EXPR` gives; that body is the output")
	flags.StringVar(&w.Items, "items", "", "jq `EXPR` for a page's array; a poll follows Link headers, and . is the joined list")
	flags.StringVar((*string)(&f.need), "need", "", "`HOW` many of several URLs must be satisfied: all (default) or any")
	needs := cobra.FixedCompletions([]string{string(spec.NeedAll), string(spec.NeedAny)}, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("need", needs) // The flag exists, so this cannot fail.
	flags.Var((*Count)(&w.Confirmations), "confirmations", "need `N` successes in a row (default 1)")
	f.shared.Register(flags, endpointHelp{formats: "json (default), text, ndjson, csv or xml", timeout: "1h", every: "1s, growing to 15s"})
	f.job.register(flags)
}

// Spec returns the valid wait that the flags describe, or a group if there are several URLs or --need is given.
func (f WaitFlags) Spec(urls []string, bearerEnv string) (spec.Spec, error) {
	switch {
	case f.job.submits() && (len(urls) > 1 || f.need != ""):
		return nil, exit.Usagef(`--submit starts one job, so it takes at most one URL to poll; for a group of jobs, write a spec and use "run"`)
	case len(urls) == 0 && f.need != "":
		return nil, exit.Usagef(`--need is for several URLs; for a group that has a check, write a spec and use "run"`)
	case len(urls) == 0:
		return f.single("", bearerEnv)
	case len(urls) == 1 && f.need == "":
		return f.single(urls[0], bearerEnv)
	}
	return f.group(urls, bearerEnv)
}

func (f WaitFlags) single(url, bearerEnv string) (wait spec.Wait, err error) {
	wait = f.wait
	if wait.Meta, wait.Endpoint, err = f.shared.read(url, bearerEnv); err != nil {
		return wait, err
	}
	if wait.Submit, wait.Abandon, err = f.job.read(); err != nil {
		return wait, err
	}
	stateFlag := "--state-expr"
	switch hasLists := len(wait.Success)+len(wait.Failure)+len(wait.Pending)+len(wait.Blocked) > 0; {
	case f.until != "" && (wait.State != "" || wait.Success != nil):
		return wait, exit.Usagef("--until stands for --state-expr with --success true; use one or the other")
	case f.until != "" && wait.Preset != "":
		return wait, exit.Usagef("--until and --preset both say when the wait ends; use one")
	case f.until != "":
		wait.State, wait.Success, stateFlag = f.until, []string{"true"}, "--until"
	case wait.Preset != "": // The preset has the state and its lists.
	case wait.State == "" && wait.Items != "":
		return wait, exit.Usagef("--items needs --until or --state-expr, to read the joined list")
	case wait.State == "" && hasLists:
		return wait, exit.Usagef("a list of states needs --state-expr, such as --state-expr .status (--state is the state directory)")
	case wait.State != "" && wait.Success == nil:
		return wait, exit.Usagef("--state-expr needs --success, the states that satisfy the wait")
	}
	renamed := map[string]string{"state": stateFlag}
	maps.Copy(renamed, jobFlagNames)
	if f.until != "" {
		renamed["success"] = stateFlag
	}
	if err := nameFlag(wait.Validate(), renamed); err != nil {
		return wait, err
	}
	return wait, refuseErrorStatus(wait.WithDefaults(), stateFlag)
}

// refuseErrorStatus refuses a wait such as --until '$status == 404', which could only run out of time.
func refuseErrorStatus(w spec.Wait, flag string) error {
	switch status := decide.AwaitedErrorStatus(&w); status {
	case 0:
		return nil
	case 404, 410:
		return exit.Usagef("%s is not tried on an HTTP %d, so it never sees one; to wait until the URL is no longer there, use --gone in its place", flag, status)
	default:
		return exit.Usagef("%s is not tried on an HTTP %d, so it never sees one; use --gone for a 404, or a spec with statuses: {%[2]d: success}", flag, status)
	}
}

const maxMemberName = 80

// group returns the valid group that has the flags' wait on each URL.
func (f WaitFlags) group(urls []string, bearerEnv string) (spec.Group, error) {
	group := spec.Group{Need: f.need, Waits: map[string]spec.Wait{}}
	for i, name := range memberNames(urls) {
		if _, err := weburl.AddressOrigin(urls[i]); err != nil {
			return group, exit.Usagef("URL %d: %w; quote a value that has spaces", i+1, err)
		}
		member, err := f.single(urls[i], bearerEnv)
		if err != nil {
			return group, err
		}
		group.Meta, group.Budget.Time = member.Meta, member.Budget.Time
		member.Meta, member.Budget.Time = spec.Meta{}, 0
		group.Waits[name] = member
	}
	return group, nameFlag(group.Validate(), map[string]string{"waits": "the group of URLs"})
}

var notInName = regexp.MustCompile(`[^\w.:-]+`)

// memberNames names each URL by the parts of its host and path that the others do not share.
// A query may contain a secret, so URLs that differ only there are numbered.
func memberNames(urls []string) []string {
	parts := make([][]string, len(urls))
	for i, url := range urls {
		parts[i] = strings.FieldsFunc(strings.Replace(weburl.Display(url), "://", "/", 1), func(r rune) bool { return r == '/' })
	}
	shared := func(at int, part string) bool {
		return !slices.ContainsFunc(parts, func(other []string) bool { return at >= len(other) || other[at] != part })
	}
	var names []string
	for _, own := range parts {
		var kept []string
		for at, part := range own {
			if shared(at, part) && (len(kept) > 0 || at < len(own)-1) {
				continue
			}
			if len(kept) == 0 && at > 0 && strings.Trim(part, "0123456789") == "" {
				kept = append(kept, own[at-1]) // "runs-42" says more than "42".
			}
			kept = append(kept, part)
		}
		name := notInName.ReplaceAllString(strings.Join(kept, "-"), "-")
		names = append(names, unused(name[max(len(name)-maxMemberName, 0):], names))
	}
	return names
}

func unused(name string, taken []string) string {
	candidate := name
	for n := 2; slices.Contains(taken, candidate); n++ {
		candidate = fmt.Sprintf("%s~%d", name, n)
	}
	return candidate
}
