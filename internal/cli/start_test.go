package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestFlagsBecomeAWatch(t *testing.T) {
	for flags, want := range map[string]string{
		"--key .k --version .v --select .s --once":     `"key":".k","version":".v","select":".s","once":true`,
		"--updated .u --since-param after --overlap 0": `"updated":".u","since":{"param":"after","overlap":"0s"}`,
		"--page-style cursor --page-next .n --page-param c --page-more .m --page-resume .r": `
			"page":{"style":"cursor","next":".n","param":"c","more":".m","resume":".r"}`,
		"--store --changes new,updated --changes deleted --retain 30d --deletions-at-most .8": `
			"store":true,"changes":["new","updated","deleted"],"retain":"30d","deletions":{"at_most":0.8}`,
		"--order newest_first --start now --sink s": `"order":"newest_first","start":"now","deliver":{"sink":"s"}`,
		"--webhook http://h/ --format feed --id i":  `"deliver":{"webhook":"http://h/"},"format":"feed","id":"i"`,
	} {
		r := execute(t, assert.AnError, "", strings.Fields("watch --print-spec --items .a "+jobURL+" "+flags)...)
		require.Equal(t, exit.OK, r.code, r.stderr)
		assert.JSONEq(t, `{"kind":"watch","items":".a","url":"`+jobURL+`",`+want+"}", r.stdout)
	}
}

func TestAWokenWatchSaysWhereItsInboxIs(t *testing.T) {
	var woken spec.Watch
	woken.Wake.Sink = "nudge"
	private := connect.Target{StateDir: "home/orders"}
	assert.Contains(t, inboxHint(woken, "orders", private), `"pollkeeper inbox orders --ack --state home/orders"`)
	assert.Empty(t, inboxHint(spec.Watch{}, "orders", private), "the command prints these events itself")
	assert.Empty(t, inboxHint(woken, "orders", connect.Target{}))
}

func TestABadWatchExits2BeforeTheEngineStarts(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "wait.yaml", "kind: wait\nurl: "+jobURL)
	clitest.Write(t, "signed.yaml", "kind: watch\nurl: "+jobURL+"\ndeliver: {webhook: 'http://127.0.0.1:1', credential: hook}")
	clitest.Write(t, "config.yaml", "sinks: {archive: {file: events.ndjson}}")
	for args, want := range map[string]string{
		"watch URL --items data":                                       "--items: is not valid jq",
		"watch URL --items .a --page-style cursor":                     "--page-next: is required",
		"watch URL --since-param since":                                "--since-param: needs updated",
		"watch URL --overlap soon":                                     "--overlap:",
		"watch URL --webhook URL --sink a":                             "use one",
		"watch URL --webhook URL --exec cat":                           "already says where",
		"watch URL --detach --exec cat":                                "nothing stays to run it",
		"watch URL --credential ci":                                    "give --config",
		"watch URL --sink archiv --config config.yaml":                 `did you mean "archive"?`,
		"run signed.yaml":                                              `deliver.credential: "hook"`,
		"run wait.yaml --exec cat":                                     "--exec is for a watch",
		"run wait.yaml --fresh":                                        "--fresh is for a watch",
		"watch URL --items .a --changes deleted":                       "--changes: has deleted, which needs store",
		"watch URL --changes new,delted":                               `did you mean "deleted"?`,
		"watch URL --changes=":                                         "--changes is empty",
		"watch URL --retain 1d":                                        "--retain: needs store",
		"watch URL --store --deletions-at-most .5":                     "--deletions-at-most: needs deleted",
		"watch URL --deletions-at-most 0":                              "above 0 and at most 1",
		"watch URL --deletions-at-most NaN":                            "above 0 and at most 1",
		"watch URL --store --address 127.0.0.1:1 --config config.yaml": "config.yaml names none",
		"inbox orders --address 127.0.0.1:1 --config config.yaml":      "--config is for --state",
		"replay orders":                                                `"since" not set`,
		"events orders --since soon":                                   "must be a duration",
		"ack orders":                                                   "ack needs",
	} {
		r := execute(t, assert.AnError, "", strings.Fields(strings.ReplaceAll(args, "URL", jobURL))...)
		assert.Equal(t, result{code: exit.Usage, stderr: r.stderr}, r, args)
		assert.Contains(t, r.stderr, want, args)
	}
}

func TestPageByPositionMayBeFalse(t *testing.T) {
	for flag, want := range map[string]string{"--page-by-position": `"by_position": true`, "--page-by-position=false": `"by_position": false`} {
		r := execute(t, assert.AnError, "", "watch", jobURL, "--items", ".", flag, "--print-spec")
		assert.Contains(t, r.stdout, want, r.stderr)
	}
}

func parseTarget(t *testing.T, args string) connect.Flags {
	var parsed connect.Flags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	parsed.Register(flags)
	require.NoError(t, flags.Parse(strings.Fields(args)))
	return parsed
}

func TestAnExternalTemporalGetsAWorkerOnlyWithConfig(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "config.yaml", "network: {deny: [example.com]}")
	for _, c := range []struct {
		flags, config string
		hosts         bool
	}{{"", "", true}, {"--state d", "", true}, {"--address a:1", "", false}, {"--address a:1", "config.yaml", true}} {
		flags := startFlags{target: parseTarget(t, c.flags), worker: input.ConfigFlags{File: c.config}}
		_, config, err := flags.prepare(spec.Wait{}, true)
		require.NoError(t, err)
		assert.Equal(t, c.hosts, config != nil, c)
	}
}
