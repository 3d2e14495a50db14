package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestMistakesInARequestAreFoundBeforeAnyIsMade(t *testing.T) {
	const watch, post = "kind: watch\nitems: .items\n", "method: POST\nread_only: true\n"
	for fields, want := range map[string]string{
		watch + "method: POST":                                                          "read_only: true",
		watch + "method: DELETE\nread_only: true":                                       "must be GET or POST",
		watch + "read_only: true":                                                       "goes with method: POST",
		watch + "body: '{}'":                                                            "body: needs method: POST",
		watch + post + "body: '{a: }'":                                                  "body: is not valid jq",
		watch + post + "body: '{a: $status}'":                                           "$status has no value",
		watch + post + "body: '{a: $page}'":                                             "needs page.style",
		watch + post + "body: '{a: $since}'":                                            "needs updated",
		watch + post + "body: '{a: $until}'":                                            "use $since in body",
		watch + post + `body: '"query($page)"'` + "\npage: {style: offset}":             "unless body uses $page",
		"kind: wait\n" + post + "body: '[$since]'":                                      "only a watch has",
		watch + "since: {param: a, until_param: b, window: 36h, format: 2006-01-02}":    "multiple of",
		watch + "select: $listed":                                                       "$listed has no value",
		watch + "expand: {concurrency: 2}":                                              "expand.url: is required",
		watch + "expand: {url: /items/.id}":                                             "expand.url: is not valid jq",
		watch + "expand: {url: .url, concurrency: 99}":                                  "from 1 to 32",
		watch + "since: {param: a, window: 1h}\nstart: now":                             "until_param",
		watch + "since: {param: a, until_param: b, window: 1h}":                         "needs a place to begin",
		watch + "since: {param: a, until_param: b, window: 5m}":                         "longer than since.overlap",
		watch + post + "body: '[$since]'\nupdated: .t\nstore: true\nchanges: [deleted]": "remove since",
	} {
		_, err := spec.Parse([]byte("url: https://api.test/\n" + fields))
		assert.ErrorContains(t, err, want, fields)
	}
}
