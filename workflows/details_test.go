package workflows

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestDetailsReadAsSentences(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for want, status := range map[string]spec.Status{
		"**State:** pending\n":                   {Last: &spec.Observation{Class: "pending"}},
		"**State:** `' <img> **b**` (unknown)\n": {Last: &spec.Observation{Class: "unknown", State: "`\n<img> **b**"}},
		"**Progress:** `a<b`\n":                  {Last: &spec.Observation{Class: "pending", Progress: json.RawMessage(`"a\u003cb"`)}},
		"0s, 1 poll, 1 of 5 requests\n":          {Spent: spec.Spent{Polls: 1, Requests: 1, Exact: true}, Budget: spec.Budget{Requests: 5}},
		"0s, at most 2 polls, 3 requests\n":      {Spent: spec.Spent{Polls: 2, Requests: 3}},
		"`HTTP 503` at 2026-01-02 03:04:05 UTC":  {Failures: []spec.FailedAttempt{{Cause: "older"}, {At: at, Cause: "HTTP 503"}}},
		"may have followed":                      {NextPollAt: at.Add(time.Second)},
	} {
		status.Kind = spec.KindWait
		assert.Contains(t, detailsOf(status, at), want)
	}
	assert.NotContains(t, detailsOf(spec.Status{Kind: spec.KindWait, NextPollAt: at.Add(time.Hour)}, at), "may have followed")
}
