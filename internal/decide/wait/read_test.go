package wait_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	jobRules = "state: .s\nsuccess: [done, 100, true]\nfailure: [failed]\npending: [queued, running]\nblocked: [review]\n"
	runURL   = "https://ci.test/run?page=1"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func parse(t *testing.T, fields string) *spec.Wait {
	t.Helper()
	parsed, err := spec.ParseAs(spec.KindWait, []byte("url: "+runURL+"\n"+fields))
	require.NoError(t, err)
	return new(parsed.(spec.Wait).WithDefaults())
}

func reply(status int, body string) source.Response {
	return source.Response{URL: runURL, Status: status, Body: []byte(body)}
}

func job(state string) source.Response { return reply(200, `{"s": "`+state+`"}`) }

func TestRead(t *testing.T) {
	paged := job("done")
	paged.Headers = map[string]string{"link": `<?page=2>; rel="next"`}
	for name, tc := range map[string]struct {
		fields string
		reply  source.Response
		want   string // the class, or the result of an attempt that has no reading
		why    string
	}{
		"case and outer spaces":   {jobRules, job(" Done "), "success", ""},
		"a number":                {jobRules, reply(200, `{"s": 100}`), "success", ""},
		"a boolean":               {jobRules, reply(201, `{"s": true}`), "success", ""},
		"text":                    {"format: text\nstate: .\nsuccess: [ok]", reply(200, "OK\r\n"), "success", ""},
		"a failure":               {jobRules, job("failed"), "failure", ""},
		"blocked":                 {jobRules, job("review"), "blocked", ""},
		"part of a state":         {jobRules, job("not done"), "unknown", "none of the spec's lists"},
		"no pending list":         {"state: .s\nsuccess: [done]", job("new"), "pending", ""},
		"null":                    {"state: .s\nsuccess: ['null', '']", reply(200, `{}`), "unknown", "gave null"},
		"a list":                  {jobRules, reply(200, `{"s": ["done"]}`), "unknown", "list or object"},
		"several results":         {"state: .[]\nsuccess: [done]", reply(200, `["done", "done"]`), "unknown", "several results"},
		"a failing expression":    {jobRules, reply(200, `[1]`), "unknown", "state failed"},
		"a login page":            {"state: .error == null\nsuccess: [true]", reply(200, "<html>"), "unknown", "not JSON"},
		"a success with a page 2": {jobRules, paged, "unknown", "next page"},
		"a success inside a 500":  {jobRules, reply(500, `{"s": "done"}`), "failed", ""},
		"a success inside a 404":  {jobRules, reply(404, `{"s": "done"}`), "pending", ""},
		"a success inside a 400":  {jobRules, reply(400, `{"s": "done"}`), "fatal", ""},
		"nested too deep":         {jobRules, reply(200, strings.Repeat("[", 501)), "fatal", ""},

		"statuses: read":              {jobRules + "statuses: {409: read}", reply(409, `{"s": "failed"}`), "failure", ""},
		"statuses: success":           {jobRules + "statuses: {404: success}", reply(404, ""), "success", ""},
		"statuses beat the state":     {jobRules + "statuses: {202: pending}", reply(202, `{"s": "done"}`), "pending", ""},
		"classify beats the state":    {jobRules + `classify: '"retry"'`, job("done"), "failed", ""},
		"a broken classify":           {jobRules + "classify: .s.x", job("done"), "unknown", "classify failed"},
		"a broken classify, on a 503": {jobRules + "classify: .s.x", reply(503, `{"s": "done"}`), "failed", ""},

		"health: 200, whatever the body": {"", reply(200, "<html>"), "success", ""},
		"health: 204":                    {"", reply(204, ""), "success", ""},
		"health: 202":                    {"", reply(202, ""), "pending", ""},
		"health: 404":                    {"", reply(404, ""), "pending", ""},
		"health: 503":                    {"", reply(503, ""), "pending", ""},
		"health: 429":                    {"", reply(429, ""), "failed", ""},
		"health: a 304 unasked for":      {"", reply(304, ""), "failed", ""},
		"health: 401":                    {"", reply(401, ""), "fatal", ""},
		"health: a broken classify":      {"classify: .s", job("up"), "unknown", `classify gave "up"`},
	} {
		t.Run(name, func(t *testing.T) {
			attempt, reading := wait.Read(parse(t, tc.fields), wait.Task{}, tc.reply, start)
			reading = cmp.Or(reading, &wait.Reading{})
			assert.Equal(t, tc.want, cmp.Or(string(reading.Class), string(attempt.Result)))
			assert.Contains(t, reading.Why, tc.why)
		})
	}
}

func TestAHealthCheckWarnsOfTheStateItIgnores(t *testing.T) {
	_, reading := wait.Read(parse(t, ""), wait.Task{}, reply(200, `{"status": "DOWN"}`), start)
	require.Len(t, reading.Warnings, 1)
	assert.Regexp(t, `"DOWN".*state: \.status`, reading.Warnings[0])
}

func TestFaultsInDescribingLeaveTheClass(t *testing.T) {
	large := `{"s": "done", "log": "` + strings.Repeat("x", wait.MaxOutputBytes) + `"}`
	for fields, want := range map[string]string{
		"output: .log":   "over the limit of 256 KiB",
		"output: .s.x":   "the output was left out",
		"progress: .s.x": "progress failed",
		"detail: .[]":    "detail failed",
	} {
		_, reading := wait.Read(parse(t, jobRules+fields), wait.Task{}, reply(200, large), start)
		assert.Equal(t, spec.ClassSuccess, reading.Class, fields)
		assert.Nil(t, reading.Output, fields)
		assert.Contains(t, reading.OutputFault+strings.Join(reading.Warnings, ""), want)
	}
}

func TestLongProgressIsCutButStillChanges(t *testing.T) {
	progress := func(end string) string {
		_, reading := wait.Read(parse(t, jobRules+"progress: .s"), wait.Task{}, job(strings.Repeat("x", 5000)+end), start)
		return string(reading.Progress)
	}
	assert.Less(t, len(progress("1")), 1000)
	assert.NotEqual(t, progress("1"), progress("2"))
}
