package spec_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestPresetsListsEveryFile(t *testing.T) {
	files, err := filepath.Glob("presets/*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	var want []spec.Preset
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		parsed, err := spec.Parse(source)
		if !assert.NoError(t, err, file) {
			continue
		}
		assert.NotEmpty(t, parsed.Metadata().Description, file)
		assert.NotRegexp(t, `(?m)^(budget|credential|preset):`, string(source), file)
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		want = append(want, spec.Preset{Name: name, Kind: parsed.Kind(), Description: parsed.Metadata().Description, Source: string(source)})
	}
	assert.Equal(t, want, spec.Presets())
}

func mergedWait(t *testing.T, fields string) spec.Wait {
	t.Helper()
	parsed, err := spec.ParseAs(spec.KindWait, []byte("url: https://api.test/job\n"+fields))
	require.NoError(t, err)
	merged, err := parsed.(spec.Wait).WithPreset()
	require.NoError(t, err)
	return merged
}

func TestOwnFieldsWinOverAPreset(t *testing.T) {
	w := mergedWait(t, "preset: azure-operation\ndetail: .mine\nstatuses: {409: retry}")
	assert.Equal(t, ".mine", w.Detail)
	assert.Equal(t, ".percentComplete", w.Progress)
	assert.EqualValues(t, map[int]spec.Action{202: "pending", 409: "retry"}, w.Statuses)
	assert.Equal(t, "https://api.test/job", w.URL)
	assert.Empty(t, w.Description)
	assert.Empty(t, w.Preset)

	again, err := w.WithPreset()
	require.NoError(t, err)
	assert.Equal(t, w, again)
}

func TestNestedFieldsMergeWithAPreset(t *testing.T) {
	own := spec.Watch{Endpoint: spec.Endpoint{URL: "https://api.test/events", Preset: "stripe-events"}}
	own.Since.Overlap = new(spec.Duration(time.Hour))
	merged, err := own.WithPreset()
	require.NoError(t, err)
	assert.Equal(t, time.Hour, merged.Since.Overlap.Std())
	assert.Equal(t, "created[gte]", merged.Since.Param)
}

func TestAListedStateLeavesThePresetsList(t *testing.T) {
	for _, tc := range []struct {
		fields, state string
		want          spec.Class
	}{
		{"success: [success, SKIPPED]", "skipped", spec.ClassSuccess},
		{"success: [success, SKIPPED]", "neutral", spec.ClassFailure},
		{"success: [skipped]", "success", spec.ClassUnknown}, // a list replaces the preset's
		{"failure: [waiting]", "waiting", spec.ClassFailure},
		{"blocked: [queued, in_progress, requested, pending]", "novel", spec.ClassUnknown}, // an emptied pending is still given
	} {
		w := mergedWait(t, "preset: github-run\n"+tc.fields)
		assert.Equal(t, tc.want, w.ClassOf(tc.state), "%s with %s", tc.state, tc.fields)
	}
}

func TestOwnHeadersWinInAnyCase(t *testing.T) {
	assert.EqualValues(t, map[string]string{"ACCEPT": "a/b"}, mergedWait(t, "preset: github-run\nheaders: {ACCEPT: a/b}").Headers)
	assert.EqualValues(t, map[string]string{"anthropic-version": "2023-06-01", "X-Team": "a"},
		mergedWait(t, "preset: anthropic-batch\nheaders: {X-Team: a}").Headers)
}

func TestAPresetsQueryGivesDefaults(t *testing.T) {
	for own, want := range map[string]string{
		"":                         "?direction=desc&per_page=100&sort=updated&state=all",
		"?state=open&labels=a%2Cb": "?state=open&labels=a%2Cb&direction=desc&per_page=100&sort=updated",
	} {
		merged, err := spec.Watch{Endpoint: spec.Endpoint{URL: "https://api.test/issues" + own, Preset: "github-issues"}}.WithPreset()
		require.NoError(t, err)
		assert.Equal(t, "https://api.test/issues"+want, merged.URL)
	}
}

func TestPresetErrors(t *testing.T) {
	const url = "url: https://api.test/\n"
	for source, want := range map[string]string{
		url + "kind: wait\npreset: stripe-events":   `"stripe-events" is for a watch`,
		url + "kind: watch\npreset: github-run":     `"github-run" is for a wait`,
		url + "kind: wait\npreset: gitlab-pipelnie": `did you mean "gitlab-pipeline"?`,
		"kind: wait\npreset: github-checks":         "url",
	} {
		_, err := spec.Parse([]byte(source))
		assert.ErrorContains(t, err, want, source)
	}
}

func TestAPresetWithABodyChecksTheQuery(t *testing.T) {
	for query, want := range map[string]string{
		"?owner=a":               "needs name=REPO",
		"?owner=a&name=":         "needs name=REPO",
		"?owner=a&repo=b":        `"repo", but preset github-graphql-issues takes only fields, name, owner`,
		"?owner=a&name=b&name=c": "once each",
		"?owner=a&name=100%":     "not valid",
	} {
		_, err := spec.Parse([]byte("kind: watch\npreset: github-graphql-issues\nurl: https://api.test/graphql" + query))
		assert.ErrorContains(t, err, want, query)
	}
}

func TestAnOwnBodyLeavesTheQueryAlone(t *testing.T) {
	own := spec.Endpoint{URL: "https://api.test/graphql?x=1", Preset: "github-graphql-issues", Body: "{after: $page}"}
	merged, err := spec.Watch{Endpoint: own}.WithPreset()
	require.NoError(t, err)
	assert.Equal(t, own.URL, merged.URL)
	assert.Equal(t, own.Body, merged.Body)
}
