package spec_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

const waitHead = "kind: wait\nurl: https://ci.test/run?page=1\n"

func parseWait(t *testing.T, fields string) spec.Wait {
	t.Helper()
	parsed, err := spec.Parse([]byte(waitHead + fields))
	require.NoError(t, err)
	return parsed.(spec.Wait)
}

func TestWaitFaultsNameFieldAndLine(t *testing.T) {
	for fields, want := range map[string]string{
		"sucess: [a]":                      `line 3: sucess: unknown field; did you mean "success"?`,
		"state: .s":                        "success: is required with state",
		"failure: [a]":                     "line 3: failure: needs state",
		"state: status\nsuccess: [a]":      "did you mean .status?",
		"output: '.a['":                    "line 3: output: is not valid jq",
		"classify: $nope":                  "line 3: classify: is not valid jq",
		"format: feed":                     "line 3: format:",
		"headers: {authorization: x}":      "name a credential",
		"headers: {Cookie: x}":             "name a credential",
		"headers: {'A B': x}":              "not a valid header name",
		`headers: {A: "x\r\nB: y"}`:        "must be one line",
		"headers: {Accept: a, accept: b}":  "is set twice",
		"poll:\n  every: 99ms":             "line 4: poll.every: must be at least 100ms",
		"poll: {every: 30}":                `poll.every: "30" is not a duration`,
		"poll: {every: 1m, max: 1s}":       "poll.max: must be at least poll.every",
		"poll: {growth: 0.5}":              "poll.growth: must be at least 1",
		"poll: {jitter: 10}":               "poll.jitter: must be a fraction",
		"retry: {jitter: 0}":               "retry.jitter: must be above 0",
		"retry: {attempts: -1}":            "retry.attempts: must not be negative",
		"budget: {requests: 0}":            "budget.requests: must be above 0",
		"budget: {time: 0s}":               "budget.time: must be above 0",
		"budget: {polls: -1}":              "budget.polls: must not be negative",
		"budget: {cost: 1}":                "budget.cost: needs cost",
		"confirmations: -1":                "confirmations: must not be negative",
		"statuses: {99: retry}":            "99 is not an HTTP status",
		"statuses: {409: }":                "409 needs one of",
		"statuses: {409: pendng}":          `did you mean "pending"?`,
		"statuses: {410: restart}":         `"restart" is not one of`,
		"labels: {a=b: c}":                 "line 3: labels:",
		`id: "a\nb"`:                       "line 3: id: must be one line",
		"#" + strings.Repeat("x", 256<<10): "over the limit of 256 KiB",

		"state: .s\nsuccess: [Done]\npending: [' done']": `line 5: pending: " done" is also in success`,
	} {
		_, err := spec.Parse([]byte(waitHead + fields))
		assert.ErrorContains(t, err, want)
	}
}

func TestURLFaultsNeverRepeatTheURL(t *testing.T) {
	for url, want := range map[string]string{
		"":                             "url: is required",
		"ci.test/hunter2":              "whole http:// or https:// URL",
		"ftp://ci.test/hunter2":        "whole http:// or https:// URL",
		"https://ci.test/%zzhunter2":   "whole http:// or https:// URL",
		"https://bot:hunter2@ci.test/": "name a credential",
		"https://ci.test/?q=hunter2 b": "write it as %20",
	} {
		err := spec.Wait{Endpoint: spec.Endpoint{URL: url}}.Validate()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestValidateRefusesNumbersThatOnlyGoCanWrite(t *testing.T) {
	for _, cost := range []float64{math.NaN(), math.Inf(1), -1} {
		assert.Error(t, spec.Wait{Endpoint: spec.Endpoint{URL: "https://ci.test", Cost: cost}}.Validate(), cost)
	}
}

func TestKind(t *testing.T) {
	_, err := spec.Parse([]byte("url: https://ci.test"))
	assert.ErrorContains(t, err, "kind: is required")
	_, err = spec.Parse([]byte("kind: wiat"))
	assert.ErrorContains(t, err, `did you mean "wait"?`)
	_, err = spec.ParseAs(spec.KindWait, []byte("kind: watch"))
	assert.ErrorContains(t, err, `line 1: kind: is "watch", but this must be a wait`)
	_, err = spec.ParseAs(spec.KindWait, []byte("url: https://ci.test"))
	assert.NoError(t, err)
}

func TestWaitDefaults(t *testing.T) {
	got, err := json.Marshal(parseWait(t, "").WithDefaults())
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"url": "https://ci.test/run?page=1", "description": "https://ci.test/run", "method": "GET", "format": "json",
		"poll": {"every": "1s", "growth": 1.5, "max": "15s", "jitter": 0.1, "timeout": "30s", "refresh": "1h"},
		"retry": {"attempts": 5, "denied_for": "0s", "initial": "2s", "max": "30s", "jitter": 0.25},
		"budget": {"time": "1h"}, "unknown_for": "5m", "not_found_for": "30s", "confirmations": 1}`, string(got))

	fixed := parseWait(t, "poll: {every: 2s, jitter: 0}\nunknown_for: 0s").WithDefaults()
	assert.Equal(t, []any{1.0, "20s", 0.0, "0s"}, []any{fixed.Poll.Growth, fixed.Poll.Max.String(), *fixed.Poll.Jitter, fixed.UnknownFor.String()})
}

func TestEncodeKeepsZerosThatMeanSomething(t *testing.T) {
	want := parseWait(t, "state: .a < 1\nsuccess: [on]\npending: []\nnot_found_for: 0s\npoll: {jitter: 0}\nstatuses: {200: read}\ncost: 0.0000001")
	encoded, err := spec.Encode(want)
	require.NoError(t, err)
	got, err := spec.Parse(encoded)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestClassOf(t *testing.T) {
	w := parseWait(t, "state: .s\nsuccess: [Done, on]\nfailure: [no]\nblocked: [review]")
	for state, want := range map[string]spec.Class{
		" DONE\n": spec.ClassSuccess, "on": spec.ClassSuccess, "no": spec.ClassFailure, "review": spec.ClassBlocked,
		"not done": spec.ClassPending, "true": spec.ClassPending, "": spec.ClassPending,
	} {
		assert.Equal(t, want, w.ClassOf(state), state)
	}
	w.Pending = []string{}
	assert.Equal(t, spec.ClassUnknown, w.ClassOf("not done"))
}
