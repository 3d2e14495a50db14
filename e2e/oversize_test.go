package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

func TestTheEngineRefusesAnUpdateThatNoWorkerCouldAnswer(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))

	ctx, cancel := context.WithTimeout(s.ctx, 3*time.Second) // the SDK retries this refusal until then
	defer cancel()
	require.Error(t, sendAsTyped(ctx, id, wire.PushUpdate, markup("big", 2_300_000)))
	_, err := s.Push(s.ctx, id, markup("next", 590_000))
	require.NoError(t, err)

	assert.Equal(t, []string{"next"}, s.pendingKeys(id))
	for _, event := range s.history(id) {
		assert.Nil(t, event.GetWorkflowTaskFailedEventAttributes())
	}
}
