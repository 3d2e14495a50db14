package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

type pace struct {
	Every  int      `json:"every"`
	Cost   float64  `json:"cost" zero:"ok"`
	Jitter *float64 `json:"jitter"`
}

type sample struct {
	Name     string         `json:"name"`
	States   []string       `json:"states"`
	Statuses map[int]string `json:"statuses"`
	Audit    bool           `json:"audit"`
	Poll     pace           `json:"poll"`
	Retry    pace           `json:"retry"`
	Children []sample       `json:"children"`
}

func decode(source string) (doc *document.Document, got sample, err error) {
	if doc, err = document.Parse([]byte(source)); err == nil {
		err = doc.Decode(&got)
	}
	return doc, got, err
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	want := sample{Name: "café", States: []string{"on", "no", "true", "1.10"}, Statuses: map[int]string{200: "read"}}
	syntaxes := map[string]string{
		"YAML":         "name: café\nstates: [on, no, true, 1.10]\nstatuses:\n  200: read\n",
		"YAML, fenced": "---\n# note\nname: café\nstates: [on, no, true, 1.10]\nstatuses: {'200': read}\n---\n",
		"JSON":         "{\n\t\"name\": \"caf\\u00e9\",\n\t\"states\": [\"on\", \"no\", true, 1.10],\n\t\"statuses\": {\"200\": \"read\"}\n}\n",
	}
	for syntax, clean := range syntaxes {
		utf16 := func(order unicode.Endianness) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
			require.NoError(t, err)
			return encoded
		}
		for saved, source := range map[string]string{
			"clean":           clean,
			"BOM":             "\ufeff" + clean,
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"no last newline": strings.TrimSpace(clean),
			"UTF-16LE":        utf16(unicode.LittleEndian),
			"UTF-16BE":        utf16(unicode.BigEndian),
		} {
			t.Run(syntax+"/"+saved, func(t *testing.T) {
				_, got, err := decode(source)
				require.NoError(t, err)
				assert.Equal(t, want, got)
			})
		}
	}
}

func TestValues(t *testing.T) {
	for name, tc := range map[string]struct {
		source string
		want   sample
	}{
		"null is unset":         {"name: ~\npoll: {every: null}\nretry:", sample{}},
		"zero where it is kept": {"poll: {cost: 0, jitter: 0}", sample{Poll: pace{Jitter: new(0.0)}}},
		"numbers":               {"poll: {every: 1e3}\nretry: {every: 010}", sample{Poll: pace{Every: 1000}, Retry: pace{Every: 10}}},
		"a boolean":             {"audit: True", sample{Audit: true}},
		"JSON's own escapes":    {`{"name": "a\/b \ud83d\ude00"}`, sample{Name: "a/b 😀"}},
		"an alias":              {"name: &n x\nstates: [*n]", sample{Name: "x", States: []string{"x"}}},
		"own fields beat merged ones": {"poll: &p {every: 1, cost: 2}\nretry: {<<: *p, every: 3}",
			sample{Poll: pace{Every: 1, Cost: 2}, Retry: pace{Every: 3, Cost: 2}}},
		"the first merge wins": {"poll: {<<: [{every: 1}, {every: 2, cost: 3}]}", sample{Poll: pace{Every: 1, Cost: 3}}},
	} {
		t.Run(name, func(t *testing.T) {
			_, got, err := decode(tc.source)
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		})
	}
}

func aliasBomb() string {
	source := "children:\n- &a0 {name: x}\n"
	for i := range 12 {
		source += fmt.Sprintf("- &a%d {children: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return source
}

func TestFaults(t *testing.T) {
	for name, tc := range map[string]struct{ source, want string }{
		"empty":               {"# nothing\n", "the document is empty"},
		"not a mapping":       {"- a", "line 1: expected fields"},
		"two documents":       {"name: a\n---\nname: b", "line 2: a second document"},
		"Latin-1":             {"audit: true\nname: caf\xe9", "line 2: not valid UTF-8"},
		"Latin-1 after a BOM": {"\ufeffname: caf\xe9", "line 1: not valid UTF-8"},
		"tabs":                {"poll:\n\tevery: 1", "spaces, not tabs"},
		"a typo":              {"name: a\r\nstats: [b]\r\n", `line 2: stats: unknown field; did you mean "states"?`},
		"a typo in JSON":      {"{\n\"poll\": {\n\"evry\": 1}}", `line 3: poll.evry: unknown field; did you mean "every"?`},
		"a level too high":    {"every: 1", `did you mean "every", indented under "poll"?`},
		"a dotted name":       {"retry.every: 1", `did you mean "every", indented under "retry"?`},
		"a duplicate":         {"name: a\nname: b", "line 2: name: already set on line 1"},
		"a duplicate in JSON": {`{"name": "a", "name": "b"}`, "name: already set on line 1"},
		"200 and '200'":       {"statuses: {200: a, '200': b}", "statuses.200: already set"},
		"a range as a key":    {"statuses: {5xx: a}", `"5xx" is not a whole number`},
		"yes as a boolean":    {"audit: yes", `audit: "yes" is not true or false`},
		"a fraction":          {"poll: {every: 1.5}", "not a whole number"},
		"a huge number":       {"poll: {every: 1e30}", "not a whole number"},
		"NaN":                 {"poll: {cost: NaN}", "not a number"},
		"a decimal comma":     {"poll:\n  cost: 0,5", `line 2: poll.cost: "0,5" is not a number`},
		"zero meaning unset":  {"poll: {every: 0}", "poll.every: must be above 0"},
		"a value for a list":  {"states: done", "expected a list, such as [done]"},
		"a list for a value":  {"name: [.a]", "expected a single value"},
		"null in a list":      {"states: [a, null]", "entry 2 is null"},
		"an alias bomb":       {aliasBomb(), "use fewer aliases"},
		"a merge of itself":   {"poll: &p {<<: *p}", "merges are nested"},
		"an escape in a name": {`"\e[2Jname": a`, "\ufffd[2Jname: unknown field"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := decode(tc.source)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestLocate(t *testing.T) {
	doc, _, err := decode("poll: &p\n  every: 1\n  cost: 2\nretry:\n  <<: *p\n  every: 3\n")
	require.NoError(t, err)
	for path, want := range map[string]string{
		"poll.every":   "line 2: poll.every: bad",
		"retry.cost":   "line 3: retry.cost: bad",  // merged in
		"retry.every":  "line 6: retry.every: bad", // overrides a merged one
		"retry.jitter": "line 4: retry.jitter: bad",
		"name":         "name: bad",
	} {
		assert.EqualError(t, doc.Locate(document.Errorf(path, "bad")), want)
	}
}

func TestOneOf(t *testing.T) {
	assert.NoError(t, document.OneOf("format", "", "json", "text"))
	assert.NoError(t, document.OneOf("format", "text", "json", "text"))
	assert.EqualError(t, document.OneOf("format", "TXT", "json", "text"), `format: "TXT" is not one of json, text; did you mean "text"?`)
}

func TestOnlyACommentIsTakenForOne(t *testing.T) {
	_, err := document.Parse([]byte("{\n  \"a\": 1, // one\n  \"b\": [\n"))
	require.ErrorContains(t, err, "a comment starts with #")
	_, err = document.Parse([]byte("state: .a // .b\nsuccess: [done\n"))
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "comment")
}
