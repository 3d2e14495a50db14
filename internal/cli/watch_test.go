package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestFlagsBecomeAWatch(t *testing.T) {
	for flags, want := range map[string]string{
		"--key .k --version .v --select .s --once":     `"key":".k","version":".v","select":".s","once":true`,
		"--updated .u --since-param after --overlap 0": `"updated":".u","since":{"param":"after","overlap":"0s"}`,
		"--page-style cursor --page-next .n --page-param c --page-more .m --page-resume .r": `
			"page":{"style":"cursor","next":".n","param":"c","more":".m","resume":".r"}`,
		"--order newest_first --start now --sink s": `"order":"newest_first","start":"now","deliver":{"sink":"s"}`,
		"--webhook http://h/ --format feed --id i":  `"deliver":{"webhook":"http://h/"},"format":"feed","id":"i"`,
	} {
		r := execute(t, assert.AnError, "", strings.Fields("watch --print-spec --items .a "+jobURL+" "+flags)...)
		require.Equal(t, exitOK, r.code, r.stderr)
		assert.JSONEq(t, `{"kind":"watch","items":".a","url":"`+jobURL+`",`+want+"}", r.stdout)
	}
}

func TestAWokenWatchSaysWhereItsInboxIs(t *testing.T) {
	var woken spec.Watch
	woken.Wake.Sink = "nudge"
	private := target{stateDir: "home/orders"}
	assert.Contains(t, inboxHint(woken, "orders", private), `"pollkeeper inbox orders --ack --state home/orders"`)
	assert.Empty(t, inboxHint(spec.Watch{}, "orders", private), "the command prints these events itself")
	assert.Empty(t, inboxHint(woken, "orders", target{}))
}

func TestABadWatchExits2BeforeTheEngineStarts(t *testing.T) {
	isolate(t)
	write(t, "wait.yaml", "kind: wait\nurl: "+jobURL)
	write(t, "signed.yaml", "kind: watch\nurl: "+jobURL+"\ndeliver: {webhook: 'http://127.0.0.1:1', credential: hook}")
	write(t, "config.yaml", "sinks: {archive: {file: events.ndjson}}")
	for args, want := range map[string]string{
		"watch URL --items data":                       "--items: is not valid jq",
		"watch URL --items .a --page-style cursor":     "--page-next: is required",
		"watch URL --since-param since":                "--since-param: needs updated",
		"watch URL --overlap soon":                     "--overlap:",
		"watch URL --webhook URL --sink a":             "use one",
		"watch URL --webhook URL --exec cat":           "already says where",
		"watch URL --detach --exec cat":                "nothing stays to run it",
		"watch URL --credential ci":                    "give --config",
		"watch URL --sink archiv --config config.yaml": `did you mean "archive"?`,
		"run signed.yaml":                              `deliver.credential: "hook"`,
		"run wait.yaml --exec cat":                     "--exec is for a watch",
		"run wait.yaml --fresh":                        "--fresh is for a watch",
		"ack orders":                                   "ack needs",
	} {
		r := execute(t, assert.AnError, "", strings.Fields(strings.ReplaceAll(args, "URL", jobURL))...)
		assert.Equal(t, result{code: exitUsage, stderr: r.stderr}, r, args)
		assert.Contains(t, r.stderr, want, args)
	}
}

func TestEachWatchGetsASafeFolderOfItsOwn(t *testing.T) {
	base := t.TempDir()
	t.Setenv("XDG_STATE_HOME", base)
	taken := map[string]bool{}
	for _, id := range []string{"orders", "Orders", "a/b", "a-b", "..", ".", "../x", "注文", strings.Repeat("x", 300), strings.Repeat("x", 301)} {
		dir, err := watchHome(id)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(base, "pollkeeper"), filepath.Dir(dir))
		assert.Regexp(t, `^[a-z0-9_-]{1,64}$`, filepath.Base(dir))
		assert.False(t, taken[dir], id)
		taken[dir] = true
	}
}

func testApp() (a *app, stdout, stderr *strings.Builder) {
	stdout, stderr = &strings.Builder{}, &strings.Builder{}
	return &app{Program: Program{Stdout: stdout, Stderr: stderr}, out: view.Detect(stdout), progress: view.NewProgress(view.Detect(stderr))}, stdout, stderr
}

func TestPrintedItemsKeepTheirDigitsAndEscapeControls(t *testing.T) {
	a, stdout, _ := testApp()
	event := spec.Event{Item: json.RawMessage("{\"n\": 9007199254740993.10,\n\"s\":\"<é>\u009b\"}")}
	require.NoError(t, a.printEvents(t.Context(), []spec.Event{event, event}))
	assert.Equal(t, 2, strings.Count(stdout.String(), `"item":{"n":9007199254740993.10,"s":"<é>\u009b"}}`+"\n"))
}

func TestTheLogOfAWatchSkipsQuietPolls(t *testing.T) {
	a, _, stderr := testApp()
	now := time.Date(2025, time.January, 1, 9, 0, 0, 0, time.Local)
	for _, feed := range []spec.Feed{{}, {}, {Pending: 2}, {Delivered: 2}, {Delivered: 2, Pending: 1}} {
		feed.LastCompletePoll = now
		a.progress.Show(spec.Status{Feed: &feed, Spent: spec.Spent{Polls: 1}}, now)
	}
	assert.Equal(t, "09:00:00 nothing new\n09:00:00 2 events, 2 in all\n09:00:00 1 event, 3 in all\n", stderr.String())
}

func TestExecRetriesUntilThereIsNoPoint(t *testing.T) {
	closed := make(chan struct{})
	close(closed)
	for name, c := range map[string]struct {
		interrupted chan struct{}
		ended       bool
		tries       int
	}{
		"running":     {tries: 6},
		"ended":       {ended: true, tries: leastExecTries},
		"interrupted": {interrupted: closed, tries: 1},
	} {
		isolate(t)
		a, _, stderr := testApp()
		e := executor{
			app: a, command: `cat >> tries; test $(wc -l < tries) -eq 6`, interrupted: c.interrupted,
			ended: func(context.Context, string) bool { return c.ended },
		}
		err := e.handle(t.Context(), []spec.Event{{ID: "e-1", Key: "$(exit)"}})
		assert.Equal(t, c.tries == 6, err == nil, name)
		tries, err := os.ReadFile("tries")
		require.NoError(t, err)
		assert.Equal(t, c.tries, strings.Count(string(tries), `"key":"$(exit)"`), name)
		assert.Equal(t, c.tries-1, strings.Count(stderr.String(), "failed on event e-1"), name)
	}
}

func TestEventsNotHandedOnAreNeverASuccess(t *testing.T) {
	for readErr, want := range map[error]int{
		commandFailure{"e-1", assert.AnError}: exitHandedOff, errOutputClosed: exitInterrupted, assert.AnError: exitTrouble,
	} {
		a, stdout, stderr := testApp()
		exit, failed := errors.AsType[*exitError](a.concludeWatch(spec.Receipt{Outcome: spec.Satisfied, Checkpoint: "pk1.x"}, readErr, receiptFlags{json: true}))
		require.True(t, failed)
		assert.Equal(t, want, exit.code)
		assert.Empty(t, stdout.String())
		assert.NotContains(t, stderr.String(), "pk1.x")
	}
}

func TestPageByPositionMayBeFalse(t *testing.T) {
	for flag, want := range map[string]string{"--page-by-position": `"by_position": true`, "--page-by-position=false": `"by_position": false`} {
		r := execute(t, assert.AnError, "", "watch", jobURL, "--items", ".", flag, "--print-spec")
		assert.Contains(t, r.stdout, want, r.stderr)
	}
}
