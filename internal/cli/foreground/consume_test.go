package foreground

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/spec"
)

func testConsole() (_ *Console, stdout, stderr *strings.Builder) {
	stdout, stderr = &strings.Builder{}, &strings.Builder{}
	return NewConsole(stdout, stderr), stdout, stderr
}

func TestPrintedItemsKeepTheirDigitsAndEscapeControls(t *testing.T) {
	console, stdout, _ := testConsole()
	event := spec.Event{Item: json.RawMessage("{\"n\": 9007199254740993.10,\n\"s\":\"<é>\u009b\"}")}
	require.NoError(t, console.PrintEvents(t.Context(), []spec.Event{event, event}))
	assert.Equal(t, 2, strings.Count(stdout.String(), `"item":{"n":9007199254740993.10,"s":"<é>\u009b"}}`+"\n"))
}

func TestTheLogOfAWatchSkipsQuietPolls(t *testing.T) {
	console, _, stderr := testConsole()
	now := time.Date(2025, time.January, 1, 9, 0, 0, 0, time.Local)
	for _, feed := range []spec.Feed{{}, {}, {Pending: 2}, {Delivered: 2}, {Delivered: 2, Pending: 1}} {
		feed.LastCompletePoll = now
		console.Progress.Show(spec.Status{Feed: &feed, Spent: spec.Spent{Polls: 1}}, now)
	}
	assert.Equal(t, "09:00:00 nothing new\n09:00:00 2 events, 2 in all\n09:00:00 1 event, 3 in all\n", stderr.String())
}

func TestAPollWithItemsToExpandIsNotLoggedAsQuiet(t *testing.T) {
	console, _, stderr := testConsole()
	now := time.Date(2025, time.January, 1, 9, 0, 0, 0, time.Local)
	for _, feed := range []spec.Feed{{Unexpanded: 2}, {Pending: 2}} {
		feed.LastCompletePoll = now
		console.Progress.Show(spec.Status{Feed: &feed, Spent: spec.Spent{Polls: 1}}, now)
	}
	assert.Equal(t, "09:00:00 2 events, 2 in all\n", stderr.String())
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
		t.Chdir(t.TempDir())
		console, _, stderr := testConsole()
		e := executor{
			Console: console, command: `cat >> tries; test $(wc -l < tries) -eq 6`, interrupted: c.interrupted,
			ended:   func(context.Context, string) bool { return c.ended },
			skipped: func(context.Context, spec.Event) bool { return false },
		}
		err := e.handle(t.Context(), []spec.Event{{ID: "e-1", Key: "$(exit)"}})
		assert.Equal(t, c.tries == 6, err == nil, name)
		tries, err := os.ReadFile("tries")
		require.NoError(t, err)
		assert.Equal(t, c.tries, strings.Count(string(tries), `"key":"$(exit)"`), name)
		assert.Equal(t, c.tries-1, strings.Count(stderr.String(), "failed on event e-1"), name)
	}
}

func TestExecLeavesASkippedEvent(t *testing.T) {
	console, _, stderr := testConsole()
	e := executor{Console: console, command: "exit 1", skipped: func(context.Context, spec.Event) bool { return true }}
	require.NoError(t, e.handle(t.Context(), []spec.Event{{ID: "e-1"}}))
	assert.Equal(t, 1, strings.Count(stderr.String(), "failed on event e-1"))
}

func TestEventsNotHandedOnAreNeverASuccess(t *testing.T) {
	for readErr, want := range map[error]int{
		commandFailure{"e-1", assert.AnError}: exit.HandedOff, errOutputClosed: exit.Interrupted, assert.AnError: exit.Trouble,
	} {
		console, stdout, stderr := testConsole()
		coded, failed := errors.AsType[*exit.Error](console.concludeWatch(spec.Receipt{Outcome: spec.Satisfied, Checkpoint: "pk1.x"}, readErr, ReceiptFlags{JSON: true}))
		require.True(t, failed)
		assert.Equal(t, want, coded.Code)
		assert.Empty(t, stdout.String())
		assert.NotContains(t, stderr.String(), "pk1.x")
	}
}
