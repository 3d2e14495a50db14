package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestNoSecretReachesHistory(t *testing.T) {
	t.Parallel()
	const token = "tok3n-for-this-test-only"
	secret := activities.Secret{File: writeFile(t, "token", token+"\n")}
	for name, credential := range map[string]activities.Credential{
		"bearer": {Bearer: &secret},
		"header": {Header: &activities.HeaderCredential{Name: "X-Api-Key", Secret: secret}},
		"query":  {Query: &activities.QueryCredential{Name: "key", Secret: secret}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Go's error for a dropped connection quotes the URL, and an API may quote the key back.
			drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
			echo := func(w http.ResponseWriter, r *http.Request) {
				sent := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.URL.RawQuery
				assert.Contains(t, sent, token)
				_ = json.NewEncoder(w).Encode(map[string]string{"status": "failed", "error": "expired key: " + sent})
			}
			job := newAPI(t, drop, echo)
			credential.Origins = []string{job.url}
			s := newStage(t).withWorker(pollkeeper.Config{Credentials: map[string]activities.Credential{"api": credential}})
			wait := jobWait(job.url)
			wait.Credential, wait.Detail, wait.Output = "api", ".error", "."

			receipt := s.result(s.start(wait))

			requireEnding(t, receipt, spec.TargetFailed, spec.ReasonState)
			stored := s.historyText(receipt.ID)
			require.Contains(t, stored, "expired key", "payloads must be readable for the search to mean anything")
			assert.NotContains(t, stored, token)
		})
	}
}

func TestASecretsCommandComplainsInTheLogOnly(t *testing.T) {
	t.Parallel()
	s, job := newStage(t), newAPI(t, state("done"))
	config := fmt.Sprintf(`credentials: {api: {origins: [%q], bearer: {command: [sh, -c, "echo the vault is sealed >&2; exit 1"]}}}`, job.url)
	w := s.launchWorker(nil, "--config", writeFile(t, "config.yaml", config))
	wait := jobWait(job.url)
	wait.Credential = "api"

	receipt := s.result(s.start(wait))

	requireEnding(t, receipt, spec.ObservationError, spec.ReasonCredential)
	w.logs(`stderr="the vault is sealed"`)
	stored := s.historyText(receipt.ID)
	assert.Contains(t, stored, "its standard error is in the worker's log")
	assert.NotContains(t, stored, "sealed")
}

// historyText returns a run's history as it is stored, to be searched.
func (s *stage) historyText(id string) string {
	var stored strings.Builder
	for _, event := range s.history(id) {
		encoded, err := event.Marshal()
		require.NoError(s.t, err)
		stored.Write(encoded)
	}
	return stored.String()
}
