package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestSuggestedFormats(t *testing.T) {
	for body, want := range map[string]map[string]any{
		"{\"id\":1}\n{\"id\":2}\n":                   {"format": "ndjson", "items": ".", "key": ".id"},
		"id,n\n1,2\n":                                {"format": "csv", "separator": nil, "key": ".id"},
		"id\tn\n1\t2,5\n":                            {"format": "csv", "separator": "\t"},
		`<l><r id="1"/><r id="2"/></l>`:              {"format": "xml", "items": ".l.r", "key": `.["@id"]`},
		`<l><row><id>1</id></row></l>`:               {"format": "xml", "items": ".l.row"},
		`<job><status>running</status></job>`:        {"format": "xml", "kind": "wait", "state": ".job.status"},
		`<html><body><p>a</p><p>b</p></body></html>`: {"format": "text"},
	} {
		fields, _ := suggest(t, body)
		for name, value := range want {
			assert.Equal(t, value, fields[name], "%s of %s", name, body)
		}
	}
}

func TestExploringACompressedPost(t *testing.T) {
	endpoint := spec.Endpoint{URL: "https://api.test/x", Method: "post", ReadOnly: true, Body: `{q: 1}`}
	report, err := Explore(endpoint, func(request source.Request) (Result, error) {
		assert.JSONEq(t, `{"q":1}`, string(request.Body))
		if request.Gzip {
			return answer(200, `[{"id":1}]`), nil
		}
		return answer(200, "\x1f\x8b\x08\x00"), nil
	})
	require.NoError(t, err)
	assert.True(t, report.Readable)
	assert.Equal(t, "POST", report.Method)
	assert.JSONEq(t, `{"q":1}`, report.Body)
	assert.Contains(t, report.YAML, "compression: gzip")
}

func TestTryingBodyAndExpand(t *testing.T) {
	try := func(fields string) Report {
		watch, err := spec.Parse([]byte("kind: watch\nurl: https://api.test/x\nitems: .\n" + fields))
		require.NoError(t, err)
		report, err := Try(watch, func(source.Request) (Result, error) { return answer(200, `[{"id":"a b"}]`), nil })
		require.NoError(t, err)
		return report
	}
	assert.Equal(t, "https://api.test/items/a%20b", try(`expand: {url: '"/items/\(.id | @uri)"'}`).Watch.Expand)
	for fields, why := range map[string]string{
		`expand: {url: '.id + 1'}`:                        "expand.url failed",
		`expand: {url: '"https://other.test/"'}`:          "other.test",
		"method: POST\nread_only: true\nbody: '1 + \"\"'": "body failed",
	} {
		report := try(fields)
		assert.False(t, report.Readable, fields)
		assert.Contains(t, report.Why, why)
	}
}

func TestAReportOnOneRequestIsRedacted(t *testing.T) {
	try := func(written string) Report {
		s, err := spec.Parse([]byte("url: https://api.test/x?api_key=hidden-1\n" + written))
		require.NoError(t, err)
		report, err := Try(s, func(source.Request) (Result, error) { return answer(200, `[{"id":1}]`), nil })
		require.NoError(t, err)
		return report
	}
	watch := try("kind: watch\nitems: .\npage: {style: number, param: p}\nmethod: POST\nread_only: true\nbody: '{password: \"hidden-2\"}'")
	assert.Equal(t, "https://api.test/x?api_key=REDACTED&p=2", watch.Watch.NextPage)
	assert.JSONEq(t, `{"password": "REDACTED"}`, watch.Body)
	wait := try("kind: wait\nstate: .s\nsuccess: [done]\nsubmit: {url: https://api.test/jobs, body: '{password: \"hidden-3\"}'}")
	assert.JSONEq(t, `{"password": "REDACTED"}`, wait.Submit.Body)
}
