package view

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

const controls = "a\x1b[2J\u009b\u202e\x7f\r\nb"

func at(seconds int) time.Time { return time.Date(2026, 1, 2, 3, 4, seconds, 0, time.Local) }

func running() spec.Status {
	return spec.Status{
		ID: "w", Description: "build", StartedAt: at(0), NextPollAt: at(14),
		Budget:      spec.Budget{Time: spec.Duration(time.Hour), Requests: 500},
		Spent:       spec.Spent{Time: spec.Duration(12 * time.Second), Polls: 3, Requests: 4, Exact: true},
		Last:        &spec.Observation{At: at(10), HTTPStatus: 200, Class: spec.ClassPending, State: "running", Progress: json.RawMessage("40")},
		Transitions: []spec.Transition{{At: at(1), Class: spec.ClassPending, State: "queued"}, {At: at(5), Class: spec.ClassPending, State: "running"}},
		Failures:    []spec.FailedAttempt{{At: at(3), Attempt: 1, Cause: "HTTP 503", Delay: spec.Duration(2040 * time.Millisecond)}},
	}
}

func ended() spec.Status {
	status := running()
	status.Receipt = &spec.Receipt{
		ID: "w", Outcome: spec.Satisfied, Reason: spec.ReasonState, Message: "build is done", Spent: status.Spent,
		Last:        &spec.Observation{HTTPStatus: 200, Class: spec.ClassSuccess, State: "done"},
		Transitions: append(status.Transitions, spec.Transition{At: at(15), Class: spec.ClassSuccess, State: "done"}),
		Warnings:    []string{"mind the gap"}, Output: json.RawMessage(`{"n":12345678901234567890}`),
	}
	return status
}

func TestLogHasEachEventOnceInOrder(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(Screen{Out: &out})
	for _, status := range []spec.Status{running(), running(), ended(), ended()} {
		progress.Show(status, at(16))
	}
	assert.Equal(t, `03:04:01 queued (pending)
03:04:03 attempt 1 failed: HTTP 503; next try in 2s
03:04:05 running (pending)
03:04:16 running (pending), progress 40
03:04:15 done (success)
03:04:16 warning: mind the gap
`, out.String())
}

func TestLogHasChangedProgressAtMostEveryTenSeconds(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(Screen{Out: &out})
	for second := range 50 {
		progress.Show(spec.Status{Last: &spec.Observation{Class: spec.ClassPending, Progress: json.RawMessage(strconv.Itoa(min(second, 15)))}}, at(second))
	}
	assert.Equal(t, "03:04:00 pending, progress 0\n03:04:10 pending, progress 10\n03:04:20 pending, progress 15\n", out.String())
}

func TestLogHasTheProgressOfAGroupInOneLine(t *testing.T) {
	var out strings.Builder
	progress, group := NewProgress(Screen{Out: &out}), spec.Status{Kind: spec.KindGroup, Members: map[string]spec.Status{}}
	advance := func(second int, names string) {
		for name := range strings.FieldsSeq(names) {
			group.Members[name] = spec.Status{Last: &spec.Observation{Class: spec.ClassPending, Progress: json.RawMessage(strconv.Itoa(second))}}
		}
		progress.Show(group, at(second))
	}
	advance(0, "a b c d e f g")
	advance(5, "b")
	advance(10, "g")
	assert.Regexp(t, `^03:04:00 a: pending, progress 0; .*; e: pending, progress 0; and 2 more\n03:04:10 b: pending, progress 5; g: pending, progress 10\n$`, out.String())
}

func TestASubmitIsNotCalledAPoll(t *testing.T) {
	status := spec.Status{Submitting: true, NextPollAt: at(5)}
	assert.Equal(t, "next submit in 3s", nextPoll(status, at(2)))
	assert.Equal(t, "submitting the job", nextPoll(status, at(6)))
}

func TestLiveLineIsRedrawnAndThenErased(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(Screen{Out: &out, Width: func() int { return 120 }})
	progress.Show(running(), at(12))
	progress.Notef("a note")
	progress.Show(running(), at(14))
	progress.Show(ended(), at(15))
	assert.Equal(t, []string{
		"",
		"running (pending), progress 40 · next poll in 2s · 12s of 1h, 4/500 requests",
		"a note\n",
		"running (pending), progress 40 · polling · 14s of 1h, 4/500 requests",
		"",
	}, strings.Split(out.String(), eraseLine))
}

func TestLiveLineFitsTheWidth(t *testing.T) {
	status := running()
	status.Last.State = strings.Repeat("実行中", 10)
	for _, width := range []int{2, 20, 80} {
		var out strings.Builder
		NewProgress(Screen{Out: &out, Color: true, Width: func() int { return width }}).Show(status, at(12))
		assert.Less(t, ansi.StringWidth(out.String()), width)
	}
}

func TestReceipt(t *testing.T) {
	var out strings.Builder
	status := ended()
	status.Receipt.Spent.Exact = false
	require.NoError(t, Screen{Out: &out}.Status(status, at(20)))
	assert.Equal(t, `satisfied (state): build is done
  id       w
  states   queued → running → done
  last     done (success), HTTP 200
  spent    12s, 3 polls, 4 requests (at most)
  output   {"n":12345678901234567890}
  warning  mind the gap
`, out.String())
}

func TestList(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Screen{Out: &out}.List([]spec.Summary{
		{ID: "a", Kind: spec.KindWait, StartedAt: at(0), Running: true, Class: spec.ClassBlocked, State: "review", Description: "x\ty"},
		{ID: "b", Kind: spec.KindWait, StartedAt: at(0), Outcome: spec.HandedOff, Reason: spec.ReasonStalled, Description: "y"},
		{ID: "c", Kind: spec.KindWait, StartedAt: at(0), Class: spec.ClassPending, Description: "z"},
	}, at(90)))
	assert.Equal(t, `ID  KIND  STATUS                  AGE    DESCRIPTION
a   wait  review (blocked)        1m30s  x y
b   wait  handed_off (stalled)    1m30s  y
c   wait  closed with no receipt  1m30s  z
`, out.String())
}

func TestForeignTextStaysText(t *testing.T) {
	raw, err := json.Marshal(controls)
	require.NoError(t, err)
	status := spec.Status{
		ID: controls, Description: controls, Held: controls, Labels: map[string]string{controls: controls}, Warnings: []string{controls},
		Last:        &spec.Observation{State: controls, Progress: raw},
		Transitions: []spec.Transition{{State: controls}},
		Failures:    []spec.FailedAttempt{{Cause: controls}},
	}
	var out strings.Builder
	screen := Screen{Out: &out}
	require.NoError(t, screen.Status(status, at(0)))
	require.NoError(t, screen.Receipt(spec.Receipt{ID: controls, Message: controls, Output: raw, Last: status.Last}))
	require.NoError(t, screen.List([]spec.Summary{{ID: controls, Description: controls}}, at(0)))
	require.NoError(t, JSON(&out, status))
	NewProgress(screen).Show(status, at(0))
	NewProgress(Screen{Out: &out, Width: func() int { return 500 }}).Show(status, at(0))

	printed := strings.ReplaceAll(out.String(), eraseLine, "")
	assert.False(t, strings.ContainsAny(printed, "\x1b\u009b\u202e\x7f\r"), "%q", printed)
	assert.NotContains(t, printed, "\nb")
}

func TestJSONKeepsTheValue(t *testing.T) {
	var out strings.Builder
	require.NoError(t, JSON(&out, controls))
	var decoded string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
	assert.Equal(t, controls, decoded)
}
