package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

const watchHead = "kind: watch\nurl: https://api.test/list\n"

func TestWatchFaultsNameTheField(t *testing.T) {
	for fields, want := range map[string]string{
		"key: '.a['":                          "key: is not valid jq",
		"changes: []":                         "changes: is empty",
		"changes: [deleted]":                  "changes:",
		"items: .i\nchanges: [updated]":       "needs version, updated or created",
		"since: {param: s}":                   "since: needs updated",
		"since: {format: unix}":               "since.param: is required",
		"since: {zone: Paris}":                "since.zone:",
		"since: {overlap: -1s}":               "since.overlap:",
		"page: {style: number, param: p}":     "page: needs items",
		"items: .i\npage: {style: cursor}":    "page.next: is required",
		"items: .i\npage: {style: offset}":    "page.param: is required",
		"items: .i\npage: {next: .n}":         "page.next: needs page.style",
		"items: .i\npage: {first: 1}":         "page.first: needs page.style",
		"order: oldest_first":                 "order:",
		"start: yesterday":                    "is not beginning, now, or a time",
		"start: 2026-01-05T12:00:00Z":         "as a time needs updated",
		"dedup: {max_keys: 30001}":            "limit of 30000",
		"deliver: {batch: 5}":                 "exactly one of",
		"deliver: {sink: a, workflow: b}":     "exactly one of",
		"deliver: {sink: a, credential: b}":   "deliver.credential: goes with webhook",
		"deliver: {webhook: 'ftp://a.test/'}": "deliver.webhook:",

		"updated: .t\nsince: {param: s, format: YYYY}":           "since.format:",
		"updated: .t\nsince: {param: s, template: x}":            "must contain {since}",
		"items: .i\npage: {style: offset, param: o, resume: .r}": "page.resume: needs page.style",
	} {
		_, err := spec.Parse([]byte(watchHead + fields))
		assert.ErrorContains(t, err, want, fields)
	}
}

func TestAStoreLiftsTheLimitOnKeys(t *testing.T) {
	_, err := spec.Parse([]byte(watchHead + "dedup: {max_keys: 30001}\nstore: true"))
	assert.NoError(t, err)
}

func TestWatchKeyAndVersionDefaults(t *testing.T) {
	for fields, want := range map[string][2]string{
		"":                              {"", "."},
		"items: .i":                     {".id", ""},
		"items: .i\nupdated: .t":        {".id", ".t"},
		"items: .i\npage: {resume: .r}": {".id", "."},
		"format: feed":                  {".id", ".updated // .published"},
	} {
		parsed, err := spec.Parse([]byte(watchHead + fields))
		require.NoError(t, err)
		w := parsed.(spec.Watch).WithDefaults()
		assert.Equal(t, want, [2]string{w.Key, w.Version}, fields)
		assert.Equal(t, w, w.WithDefaults(), fields)
	}
}
