package workflows

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

var shownAt = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func TestDetailsReadAsSentences(t *testing.T) {
	progress := func(value string) spec.Status {
		return spec.Status{Last: &spec.Observation{Class: "pending", Progress: json.RawMessage(value)}}
	}
	for want, status := range map[string]spec.Status{
		"**State:** pending since 2026-01-02 03:04:05 UTC\n": {Last: &spec.Observation{Class: "pending"}, Transitions: []spec.Transition{{}, {At: shownAt}}},
		"**State:** `` ` <img> **b** `` (unknown)\n":         {Last: &spec.Observation{Class: "unknown", State: "`\n<img> **b**"}},
		"**Progress:** `a<b`\n":                              progress(`"a\u003cb"`),
		`{"z":"<&>","a":"\\u003c"}`:                          progress(`{"z":"\u003c\u0026\u003e","a":"\\u003c"}`),
		"**Spent:** 1 poll, 1 of 5 requests\n":               {Spent: spec.Spent{Polls: 1, Requests: 1, Exact: true}, Budget: spec.Budget{Requests: 5}},
		"**Spent:** at most 2 polls, 3 requests\n":           {Spent: spec.Spent{Polls: 2, Requests: 3}},
		"`HTTP 503` at 2026-01-02 03:04:05 UTC":              {Failures: []spec.FailedAttempt{{Cause: "older"}, {At: shownAt, Cause: "HTTP 503"}}},
	} {
		status.Kind = spec.KindWait
		assert.Contains(t, detailsOf(view{Status: status}, shownAt), want)
	}
}

func TestDetailsOfAShiftHaveNoFigureThatItsPollsMove(t *testing.T) {
	status := spec.Status{
		Kind: spec.KindWatch, Last: &spec.Observation{}, NextPollAt: shownAt, Deadline: shownAt.Add(time.Hour),
		Spent: spec.Spent{Polls: 2}, Budget: spec.Budget{Polls: 90}, Feed: &spec.Feed{Delivered: 3, Duplicates: 6, Watermark: shownAt, LastCompletePoll: shownAt},
	}
	poll := spec.Poll{Every: spec.Duration(time.Second), Growth: 2, Max: spec.Duration(time.Minute)}
	assert.Equal(t, `- **Health:** healthy
- **Events:** 3 delivered, 0 pending
- **Interval:** 1s, growing to 1m
- **Polling:** quietly, at that interval
- **Budget:** 90 polls
- **Deadline:** 2026-01-02 04:04:05 UTC

Polls that change nothing are not counted here; `+"`pollkeeper status` counts them.\n", detailsOf(view{Status: status, poll: poll, requesting: true, inShift: true}, shownAt))
}

func TestDetailsCallAWatchHealthyOnlyIfItIs(t *testing.T) {
	refused := []problem{{what: "pokes have failed", cause: "HTTP 503", since: shownAt}}
	for want, v := range map[string]view{
		"not known": {},
		"failing since 2026-01-02 03:04:05 UTC\n- **Trouble:** pokes have failed since 2026-01-02 03:04:05 UTC: `HTTP 503`": {failing: refused},
		"unhealthy, `pokes have failed`\n- **Interval": {Status: spec.Status{Unhealthy: "pokes have failed"}, failing: refused},
		"paused; also unhealthy, `silent`":             {Status: spec.Status{Unhealthy: "silent", Paused: true}},
	} {
		v.Kind = spec.KindWatch
		assert.Contains(t, detailsOf(v, shownAt), "**Health:** "+want)
	}
}

func TestDetailsOfALargeGroupKeepTheMembersInTrouble(t *testing.T) {
	v := view{
		Status: spec.Status{Kind: spec.KindGroup, Members: map[string]spec.Status{
			"m00": {Receipt: &spec.Receipt{Outcome: spec.Satisfied}},
			"m97": {Receipt: &spec.Receipt{Outcome: spec.TargetFailed, Reason: spec.ReasonState}},
		}},
		troubles: map[string]troubleReport{"m00": {Trouble: "failing"}, "m98": {Trouble: "blocked", Since: shownAt}, "m99": {Number: maxTroubleReports}},
	}
	for i := range 100 {
		v.names = append(v.names, fmt.Sprintf("m%02d", i))
	}
	lines := strings.Split(strings.TrimSpace(detailsOf(v, shownAt)), "\n- ")
	assert.Equal(t, []string{
		"- **Members:** 98 running, 1 satisfied, 1 ended otherwise",
		"`m97`: `target_failed (state)`",
		"`m98`: `blocked` since 2026-01-02 03:04:05 UTC",
		"`m99`: running, and often in trouble; see its own page",
		"`m01`: running",
	}, lines[:5])
	assert.Equal(t, []string{"and 70 more"}, lines[1+maxMembersShown:])
}
