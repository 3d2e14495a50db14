package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestAddressesThatAreTaken(t *testing.T) {
	for _, fields := range []string{
		`url: "tcp://db:5432"`,
		`url: "tcp://[::1]:80", gone: true, confirmations: 3`,
		`url: "postgres://db"`,
		`url: "postgresql://db:5433/"`,
		`url: "redis://cache", poll: {every: 1s}, budget: {requests: 9}`,
		`url: "grpc://api:9090/shop.v1.Cart"`,
		`url: "grpcs://api"`,
		`url: "file:///tmp/a@b%3F", gone: true`,
		`url: "https://x.test", gone: true`,
		`check: stack, args: {name: web}, state: .status, success: [up]`,
	} {
		_, err := spec.Parse([]byte("{kind: wait, " + fields + "}"))
		assert.NoError(t, err, fields)
	}
}

func TestAddressesThatAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		`kind: wait, url: "tcp://db"`:                                           "needs a port",
		`kind: wait, url: "tcp://db:70000"`:                                     "needs a port",
		`kind: wait, url: "tcp://:80"`:                                          "no host",
		`kind: wait, url: "tcp://db:80/x"`:                                      "no path",
		`kind: wait, url: "postgres://me:hunter2@db"`:                           "user or password",
		`kind: wait, url: "redis://db?password=hunter2"`:                        "no query",
		`kind: wait, url: "file://tmp/x"`:                                       "a whole path",
		`kind: wait, url: "file:x"`:                                             "a whole path",
		`kind: wait, url: "mysql://db:3306"`:                                    "tcp, postgres",
		`kind: wait, url: "check:stack"`:                                        "tcp, postgres",
		`kind: wait, url: "tcp://db:1", state: .a, success: [b]`:                "cannot go with a tcp URL",
		`kind: wait, url: "redis://db", credential: c`:                          "credential: cannot go",
		`kind: wait, url: "file:///x", format: text`:                            "format: cannot go",
		`kind: wait, url: "grpc://db:1", headers: {A: b}`:                       "headers: cannot go",
		`kind: wait, url: "tcp://db:1", preset: github-checks`:                  "needs an http",
		`kind: wait, url: "https://x.test", gone: true, state: ., success: [a]`: "gone",
		`kind: wait, url: "https://x.test", args: 1`:                            "needs check",
		`kind: wait, url: "https://x.test", check: a`:                           "takes the place of url",
		`kind: wait, check: "a b"`:                                              "must be a name",
		`kind: wait, check: a, gone: true`:                                      "cannot go with check",
		`kind: wait, check: a, headers: {A: b}`:                                 "headers",
		`kind: wait, check: a, args: 0x10`:                                      "quote it",
		`kind: watch, url: "tcp://db:1"`:                                        "for a wait",
		`kind: watch, check: a, items: ., page: {style: offset, param: o}`:      "page: is for an HTTP request",
		`kind: watch, check: a, items: ., updated: .t, since: {param: s}`:       "since: is for an HTTP request",
		`kind: watch, check: a, items: ., expand: {url: .u}`:                    "expand: is for an HTTP request",
		`kind: watch, check: a, items: ., compression: gzip`:                    "compression: is for an HTTP request",
	} {
		_, err := spec.Parse([]byte("{" + fields + "}"))
		if assert.ErrorContains(t, err, want, fields) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestArgsKeepTheirMeaningFromYAMLAndJSONAndGo(t *testing.T) {
	const want = `{"a":[true,null,"007","<"],"id":12345678901234567890}`
	for _, source := range []string{
		`{kind: wait, check: c, args: {id: 12345678901234567890, a: [true, ~, "007", "<"]}}`,
		`{"kind": "wait", "check": "c", "args": {"id": 12345678901234567890, "a": [true, null, "007", "<"]}}`,
	} {
		parsed, err := spec.Parse([]byte(source))
		require.NoError(t, err)
		assert.EqualValues(t, want, parsed.(spec.Wait).Args)
		encoded, err := spec.Encode(parsed)
		require.NoError(t, err)
		again, err := spec.Parse(encoded)
		require.NoError(t, err)
		assert.Equal(t, parsed, again)
	}
	assert.EqualValues(t, `{"n":1}`, spec.ArgsOf(map[string]int{"n": 1}))
	assert.ErrorContains(t, spec.Wait{Endpoint: spec.Endpoint{Check: "c", Args: spec.ArgsOf(func() {})}}.Validate(), "args")
}
