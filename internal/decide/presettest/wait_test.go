package presettest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const home = "https://api.test/x"

func noon() time.Time { return time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC) }

func deployment(specFields string, observed int, statusFields string) string {
	return fmt.Sprintf(`{"kind":"Deployment","metadata":{"generation":2},"spec":{%s},"status":{"observedGeneration":%d%s}}`, specFields, observed, statusFields)
}

func application(phase, health, sync, reconciled string) string {
	return fmt.Sprintf(`{"status":{"operationState":{"phase":%q,"finishedAt":"2026-01-05T10:00:00Z"},"health":{"status":%q},"sync":{"status":%q},"reconciledAt":"2026-01-05T%s:00Z"}}`,
		phase, health, sync, reconciled)
}

func waitFor(t *testing.T, preset string) *spec.Wait {
	t.Helper()
	w := spec.Wait{Endpoint: spec.Endpoint{URL: home, Preset: preset}}
	require.NoError(t, w.Validate())
	return new(w.WithDefaults())
}

func read(t *testing.T, w *spec.Wait, status int, body string) *wait.Reading {
	t.Helper()
	_, reading := wait.Read(w, new(wait.Machine).Task(w, noon()), source.Response{URL: w.URL, Status: status, Body: []byte(body)}, noon())
	require.NotNil(t, reading, body)
	return reading
}

func TestEveryPresetHasCases(t *testing.T) {
	names := map[spec.Kind][]string{}
	for _, preset := range spec.Presets() {
		names[preset.Kind] = append(names[preset.Kind], preset.Name)
	}
	assert.ElementsMatch(t, names[spec.KindWait], slices.Collect(maps.Keys(jobs())))
	assert.ElementsMatch(t, names[spec.KindWatch], slices.Collect(maps.Keys(feeds())))
}

func TestJobStates(t *testing.T) {
	for name, job := range jobs() {
		t.Run(name, func(t *testing.T) {
			classes := map[string]string{job.sample: "success"}
			maps.Copy(classes, job.bodies)
			for class, words := range job.words {
				for word := range strings.FieldsSeq(words) {
					classes[strings.Replace(job.form, "@", word, 1)] = class
				}
			}
			w := waitFor(t, name)
			for body, class := range classes {
				reading := read(t, w, 200, body)
				assert.EqualValues(t, class, reading.Class, "%s: %s", body, reading.Why)
				assert.Empty(t, reading.Warnings, body)
			}
		})
	}
}

func TestStrangeBodiesEndNoWait(t *testing.T) {
	for name, job := range jobs() {
		bodies := []string{
			``, `{}`, `[]`, `null`, `true`, `"success"`, `<html>Sign in</html>`, `{"message":"Bad credentials"}`,
			`{"error":{"code":500,"message":"oops"}}`, `{"status":"success","data":{"result":[]}}`,
			strings.Replace(job.form, "@", "novel", 1),
		}
		for other, foreign := range jobs() {
			// An Azure operation need have no field but its status, so nothing tells it from a prediction.
			if other != name && (name != "azure-operation" || other != "replicate-prediction") {
				bodies = append(bodies, foreign.sample)
			}
		}
		w := waitFor(t, name)
		for _, body := range bodies {
			assert.Contains(t, []spec.Class{spec.ClassUnknown, spec.ClassPending}, read(t, w, 200, body).Class, "%s: %s", name, body)
		}
	}
}

func TestAzure202IsPending(t *testing.T) {
	for _, body := range []string{``, `{"status":"Succeeded"}`} {
		assert.Equal(t, spec.ClassPending, read(t, waitFor(t, "azure-operation"), 202, body).Class, body)
	}
}

func TestAnAzureLocationNeedsStatuses(t *testing.T) {
	assert.Equal(t, spec.ClassUnknown, read(t, waitFor(t, "azure-operation"), 204, ``).Class)
	w := spec.Wait{Endpoint: spec.Endpoint{URL: home, Preset: "azure-operation", Statuses: map[int]spec.Action{200: "success", 204: "success"}}}.WithDefaults()
	assert.Equal(t, spec.ClassSuccess, read(t, &w, 204, ``).Class)
	assert.Equal(t, spec.ClassPending, read(t, &w, 202, ``).Class)
}

func TestDetailNamesTheCause(t *testing.T) {
	for _, tc := range [][3]string{
		{"openai-batch", `{"status":"completed","request_counts":{"total":9,"failed":2}}`, "2 of 9 requests failed"},
		{"anthropic-batch", `{"processing_status":"ended","request_counts":{"errored":2,"expired":0,"succeeded":7}}`, "2 errored, 7 succeeded"},
		{"databricks-run", `{"status":{"state":"TERMINATED","termination_details":{"code":"DRIVER_ERROR","message":"lost"}}}`, "DRIVER_ERROR: lost"},
		{"kubernetes-job", `{"status":{"conditions":[{"type":"Failed","status":"True","message":"backoff limit"}]}}`, "backoff limit"},
		{"google-operation", `{"done":true,"error":{"message":"quota"}}`, "quota"},
	} {
		assert.Equal(t, tc[2], read(t, waitFor(t, tc[0]), 200, tc[1]).Detail)
	}
}
