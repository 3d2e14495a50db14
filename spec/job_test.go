package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestJobFieldsAreChecked(t *testing.T) {
	const submit, polled = "submit: {url: https://a.test/jobs", "url: https://a.test/7\n"
	for source, want := range map[string]string{
		submit + "}":                                                  "submit.poll_url: is required",
		"submit: {poll_url: .url}":                                    "submit.url: is required",
		polled + submit + ", poll_url: .url}":                         "takes the place of url",
		polled + submit + ", method: HEAD}":                           "submit.method",
		polled + submit + ", method: get, body: '1'}":                 "cannot go with GET",
		polled + submit + ", body: $job}":                             "$job has no value",
		polled + submit + ", headers: {Cookie: a}}":                   "submit.headers.Cookie",
		polled + submit + ", idempotency_header: 'Key: 1'}":           "the run makes the key",
		polled + submit + ", idempotency_header: k, headers: {K: a}}": "also in headers",
		polled + "abandon: {method: GET}":                             "would stop nothing",
		polled + "abandon: {}\nbudget: {requests: 2}":                 "sets aside",
		polled + "abandon: {}\ncost: 1\nbudget: {cost: 2}":            "sets aside",
		"check: a\nabandon: {}":                                       "cannot go with check",
		"url: tcp://a.test:1\nabandon: {}":                            "abandon",
	} {
		_, err := spec.ParseAs(spec.KindWait, []byte(source))
		assert.ErrorContains(t, err, want, source)
	}
}
