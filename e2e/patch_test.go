package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func specOf[S spec.Spec](s *stage, id string) (present S) {
	s.t.Helper()
	answer, err := shared.temporal.QueryWorkflow(s.ctx, id, "", wire.SpecQuery)
	require.NoError(s.t, err)
	require.NoError(s.t, answer.Get(&present))
	return present
}

func TestPatchMergesAndUpdateReplaces(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	wait := idleWait(newAPI(t, state("running")).url + "/job?a=1&b=2")
	id := s.start(wait)

	_, err := s.Patch(s.ctx, id, fmt.Appendf(nil, `{"url": %q, "description": "patched", "failure": null}`, wait.URL))
	require.NoError(t, err)
	want := wait
	want.Description, want.Failure = "patched", nil
	assert.Equal(t, want, specOf[spec.Wait](s, id))

	for _, patch := range []string{`{"url": "https://other.test/"}`, `{"url": null}`, `{"url": 1}`, `{"state": null, "success": null}`} {
		_, err = s.Patch(s.ctx, id, json.RawMessage(patch))
		assert.ErrorIs(t, err, pollkeeper.ErrInvalid, patch)
	}
	_, err = s.Update(s.ctx, id, spec.Wait{Endpoint: wait.Endpoint})
	assert.ErrorContains(t, err, "health check")
	assert.Equal(t, want, specOf[spec.Wait](s, id))

	_, err = s.Update(s.ctx, id, wait)
	require.NoError(t, err)
	assert.Equal(t, wait, specOf[spec.Wait](s, id))

	requireEnding(t, s.cancel(id), spec.Cancelled, spec.ReasonRequested)
	_, err = s.Patch(s.ctx, id, fmt.Appendf(nil, `{"url": %q}`, wait.URL))
	assert.ErrorIs(t, err, pollkeeper.ErrEnded)
}

func TestAPatchMayRepeatAURLThatItsPresetCompletes(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	watch := spec.Watch{Endpoint: idleWait(newAPI(t, body(`[]`)).url).Endpoint}
	watch.Preset, watch.Description = "github-issues", "kept"
	id := s.start(watch)

	status, err := s.Patch(s.ctx, id, fmt.Appendf(nil, `{"url": %q, "preset": "github-issues", "budget": {"polls": 7}}`, watch.URL))
	require.NoError(t, err)
	assert.Equal(t, "kept", status.Description)
	assert.Equal(t, 7, status.Budget.Polls)
}
