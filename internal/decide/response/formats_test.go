package response_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func parse(format spec.Format, separator, body string) (any, error) {
	r := response.NewReader(source.Response{Status: 200, Body: []byte(body)}, format).WithSeparator(separator)
	defer r.Close()
	return r.Parsed()
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		format                spec.Format
		separator, body, want string
	}{
		{"ndjson", "", "{\"id\":1}\r\n\r\n[2]\n3", `[{"id":1},[2],3]`},
		{"ndjson", "", "", `[]`},
		{"csv", "", "id, note\r\n007,\"x,\r\n\"\"y\"\r\n,\r\nb,\r\n", `[{"id":"007","note":"x,\n\"y"},{"id":"b","note":""}]`},
		{"csv", "", "id\n", `[]`},
		{"csv", "", "\"a;b\"\n1\n", `[{"a;b":"1"}]`},
		{"csv", ";", "id;a,b,c\n1;2,5\n", `[{"id":"1","a,b,c":"2,5"}]`},
		{"csv", "\t", "id\tn\n1\t\n", `[{"id":"1","n":""}]`},
		{"xml", "", `<a xmlns="u" xmlns:p="v" p:n="1"><p:b>x</p:b><c/><b k="2">y</b><b><![CDATA[<z>]]>&amp;</b></a>`, `{"a":{"@n":"1","b":["x",{"@k":"2","#text":"y"},"<z>&"],"c":null}}`},
		{"xml", "", "<a>\n <b>\n  x\n </b>\n <b>x </b>\n</a>\n", `{"a":{"b":["x","x "]}}`},
		{"xml", "", "<?xml version='1.0' encoding='ISO-8859-1'?><a>caf\xe9</a>", `{"a":"café"}`},
	} {
		value, err := parse(c.format, c.separator, c.body)
		require.NoError(t, err, c.body)
		assert.JSONEq(t, c.want, string(jq.Encode(value)), c.body)
	}
}

func TestUnreadableBodies(t *testing.T) {
	for format, bodies := range map[spec.Format]map[string]string{
		"json":   {"\x1f\x8b\x08\x00": "compression: gzip", "\x1f\ufffd\x08\x00": "compression: gzip"},
		"ndjson": {"{}\n\n{\"id\":": "line 3", "{}{}": "line 1", strings.Repeat("[", 501): "nested"},
		"csv": {
			"": "header row", "id;n\n1;2": `separator: ";"`, "\"id\"\t\"n\"\n": `separator: "\t"`, "id;a;b, c\n": `separator: ";"`,
			"id,id\n": "both named", "id,\n1,2": "column 2 has no name", "id,n\n1,2\n3": "line 3", "id\n\"a": "not CSV",
			"id\ncaf\xe9": "not UTF-8", "id\r1\r2\r": "carriage return", "<html>": "HTML", `{"error":1}`: "JSON", "\x1f\x8b\x08": "compression: gzip",
		},
		"xml": {
			"": "empty", "{}": "not XML", "<a><b>1</b>": "unexpected EOF", "<a/><a/>": "second root", strings.Repeat("<a>", 251): "nested",
			`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`: "entity",
		},
	} {
		for body, want := range bodies {
			_, err := parse(format, "", body)
			assert.ErrorContains(t, err, want, "%s: %q", format, body)
		}
	}
}

func TestSmallBodiesThatWouldFillTheMemory(t *testing.T) {
	for format, body := range map[spec.Format]string{
		"ndjson": strings.Repeat("{}\n", 8<<20), "csv": strings.Repeat("a\n", 8<<20), "xml": "<r>" + strings.Repeat("<a/>", 6<<20) + "</r>",
	} {
		_, err := parse(format, "", body)
		assert.ErrorIs(t, err, jq.ErrLimit, format)
	}
}
