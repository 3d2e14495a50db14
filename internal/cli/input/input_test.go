package input

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestMemberNames(t *testing.T) {
	for urls, want := range map[string]string{
		"db:80/healthz cache:80/healthz":    "db:80 cache:80",
		"ci/runs/41/state ci/runs/42/state": "runs-41 runs-42",
		"h/jobs/pass/1 h/jobs/fail/1":       "pass fail",
		"h/job?key=a h/job?key=b h/job":     "job job~2 job~3",
		"h/ h/a":                            "h a",
	} {
		addresses := strings.Fields("http://" + strings.ReplaceAll(urls, " ", " http://"))
		assert.Equal(t, strings.Fields(want), memberNames(addresses), urls)
	}
}

func TestBearerEnvIsBoundToTheOrigin(t *testing.T) {
	t.Setenv("TOKEN", "canary")
	wait, err := WaitFlags{}.single("https://CI.example.com:443/runs/1?a=b", "TOKEN")
	require.NoError(t, err)
	config, err := ConfigFlags{BearerEnv: "TOKEN"}.LoadFor(wait)
	require.NoError(t, err)
	assert.Equal(t, map[string]activities.Credential{
		wait.Credential: {Origins: []string{"https://ci.example.com"}, Methods: []string{"GET"}, Bearer: &activities.Secret{Env: "TOKEN"}},
	}, config.Credentials)
}

func TestUpdateFlagsPatchOnlyWhatTheyName(t *testing.T) {
	patch, err := PatchFlags{every: 5e9, budget: spec.Budget{Polls: 3}, labels: []string{"a=b"}, unlabels: []string{"c"}}.Encode()
	require.NoError(t, err)
	assert.JSONEq(t, `{"poll":{"every":"5s"},"budget":{"polls":3},"labels":{"a":"b","c":null}}`, string(patch))

	patch, err = PatchFlags{}.Encode()
	require.NoError(t, err)
	assert.Nil(t, patch)
}

func TestPushedLines(t *testing.T) {
	for name, c := range map[string]struct{ input, items, fault string }{
		"as Windows saves it": {input: "\ufeff{\"id\":1}\r\n\r\n [2] ", items: `{"id":1}[2]`},
		"UTF-16":              {input: "\xff\xfe1\x00\n\x002\x00", items: "12"},
		"bad line":            {input: "1\n\n{\n2\n", items: "1", fault: "line 3 is not JSON"},
		"Latin-1":             {input: "\"caf\xe9\"", fault: "line 1 is not UTF-8"},
		"long line":           {input: "1\n" + strings.Repeat("2", maxLineBytes+1), items: "1", fault: "line 2 is over the limit"},
	} {
		var items string
		var fault error
		for line := range ReadLines(t.Context(), strings.NewReader(c.input)) {
			items, fault = items+string(line.Item), line.Err
		}
		assert.Equal(t, c.items, items, name)
		if c.fault == "" {
			assert.NoError(t, fault, name)
		} else {
			assert.ErrorContains(t, fault, c.fault, name)
		}
	}
}

func TestUpdateFlagsPatchTheStoreFields(t *testing.T) {
	for args, want := range map[string]string{
		"--store --changes new,deleted":     `{"store":true,"changes":["new","deleted"]}`,
		"--store=false":                     `{"store":false}`,
		"--deletions-at-most 1 --retain 2d": `{"deletions":{"at_most":1},"retain":"2d"}`,
	} {
		var fields PatchFlags
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		fields.Register(flags)
		require.NoError(t, flags.Parse(strings.Fields(args)))
		patch, err := fields.Encode()
		require.NoError(t, err)
		assert.JSONEq(t, want, string(patch))
	}
}

func TestSinceIsADurationOrATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // The clock stands at the start of the year 2000.
		for value, want := range map[string]string{"2d": "1999-12-30T00:00:00Z", "1999-06-01T02:00:00+02:00": "1999-06-01T00:00:00Z"} {
			var since Since
			require.NoError(t, since.Set(value))
			assert.Equal(t, want, since.Time.UTC().Format(time.RFC3339))
		}
		for _, value := range []string{"24", "0s", "-1h", "yesterday", "2000-01-02T00:00:00Z"} {
			assert.Error(t, new(Since).Set(value), value)
		}
	})
}

func TestBearerEnvGoesWithTheSpecsMethod(t *testing.T) {
	t.Setenv("TOKEN", "canary")
	get := spec.Wait{Endpoint: spec.Endpoint{URL: "https://ci.example.com/a"}}
	post := spec.Wait{Endpoint: spec.Endpoint{URL: get.URL, Method: "post"}}
	for _, run := range []spec.Spec{post, spec.Watch{Endpoint: post.Endpoint}, spec.Group{Waits: map[string]spec.Wait{"a": get, "b": post}}} {
		config, err := ConfigFlags{BearerEnv: "TOKEN"}.LoadFor(run)
		require.NoError(t, err)
		assert.Equal(t, []string{"GET", "POST"}, config.Credentials["env-TOKEN"].Methods)
	}
}

func TestATargetWithNoWebhookNeedsAURLCredential(t *testing.T) {
	config := activities.Config{Credentials: map[string]activities.Credential{"token": {Bearer: &activities.Secret{}}, "chat": {URL: &activities.Secret{}}}}
	require.ErrorContains(t, requireTarget(config, "deliver", spec.Target{Credential: "token"}), "set deliver.webhook")
	assert.NoError(t, requireTarget(config, "deliver", spec.Target{Credential: "token", Webhook: "https://example.com"}))
	assert.NoError(t, requireTarget(config, "deliver", spec.Target{Credential: "chat"}))
}
