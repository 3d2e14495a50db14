package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// markup returns an item of about size bytes, which JSON's escapes make 3.5 times as large.
func markup(id string, size int) json.RawMessage {
	return fmt.Appendf(nil, `{"id":%q,"html":"%s"}`, id, strings.Repeat("<p>a</p>", size/8))
}

// sendAsTyped sends an update as Temporal's CLI does: its JSON is neither escaped nor measured.
func sendAsTyped(ctx context.Context, temporal client.Client, id, name string, input []byte) error {
	payload := &common.Payload{Metadata: map[string][]byte{converter.MetadataEncoding: []byte(converter.MetadataEncodingJSON)}, Data: input}
	handle, err := temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: name, Args: []any{converter.NewRawValue(payload)}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err != nil {
		return err
	}
	return handle.Get(ctx, nil)
}

func TestAPushFitsOrIsRefusedWithTheLimit(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))

	_, err := s.Push(s.ctx, id, markup("small", 8), markup("escaped", 640_000))
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	assert.ErrorContains(t, err, "item 2 is over Temporal's limit of 2 MiB")
	_, err = s.Push(s.ctx, id, markup("fits", 590_000))
	require.NoError(t, err)
	require.NoError(t, sendAsTyped(s.ctx, shared.temporal, id, wire.PushUpdate, markup("typed", 640_000)))

	assert.Equal(t, []string{"fits", "typed"}, keysOf(s.inbox(id)))
}

func TestLargePushesAtOnceAreAllTaken(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))
	keys := strings.Fields("a b c d e f")

	var pushes sync.WaitGroup
	for _, key := range keys {
		pushes.Go(func() {
			_, err := s.Push(s.ctx, id, markup(key, 500_000))
			assert.NoError(t, err)
		})
	}
	pushes.Wait()
	assert.ElementsMatch(t, keys, keysOf(s.inbox(id)))
}

func TestAnEventTooLargeForAWorkflowEndsTheWatchAndIsKept(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"for a payload": 800_000, "for gRPC": 2_000_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t).withWorker(pollkeeper.Config{})
			items := fmt.Sprintf(`{"items": [%s, %s, %s]}`, markup("a", 8), markup("big", size), markup("b", 8))
			watch := idleWatch(s.queue, newAPI(t, body(items)).url)
			watch.Deliver.Workflow, watch.Deliver.TaskQueue = "Handle", s.queue+"-handlers"
			receipt := s.result(s.start(watch))

			requireEnding(t, receipt, spec.HandedOff, spec.ReasonUndeliverable)
			assert.Contains(t, receipt.Message, "limit of 2 MiB")
			assert.Equal(t, 1, receipt.Feed.Delivered)
			assert.Equal(t, []string{"big", "b"}, keysOf(s.inbox(watch.ID)))
		})
	}
}
