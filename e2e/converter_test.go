package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// boundCodec decodes a payload only in the context that encoded it, as a cipher with associated data
// does. It also makes each a third larger.
type boundCodec struct{ context string }

func (boundCodec) WithSerializationContext(context converter.SerializationContext) converter.PayloadCodec {
	return boundCodec{fmt.Sprintf("%#v", context)}
}

func (c boundCodec) Encode(plain []*common.Payload) (encoded []*common.Payload, _ error) {
	for _, payload := range plain {
		data, err := proto.Marshal(payload)
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, &common.Payload{Metadata: map[string][]byte{"context": []byte(c.context)}, Data: base64.StdEncoding.AppendEncode(nil, data)})
	}
	return encoded, nil
}

func (c boundCodec) Decode(encoded []*common.Payload) (plain []*common.Payload, _ error) {
	for _, payload := range encoded {
		if bound := string(payload.Metadata["context"]); bound != c.context {
			return nil, fmt.Errorf("encoded for %s, decoded for %s", bound, c.context)
		}
		data, err := base64.StdEncoding.AppendDecode(nil, payload.Data)
		if err != nil {
			return nil, err
		}
		plain = append(plain, &common.Payload{})
		if err := proto.Unmarshal(data, plain[len(plain)-1]); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// newBoundStage has a namespace of its own, whose payloads go through a boundCodec, and a worker.
func newBoundStage(t *testing.T) *stage {
	s := newStage(t)
	_, err := shared.temporal.WorkflowService().RegisterNamespace(s.ctx,
		&workflowservice.RegisterNamespaceRequest{Namespace: s.queue, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour)})
	require.NoError(t, err)
	codec := converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), boundCodec{})
	temporal, err := client.Dial(client.Options{
		HostPort: shared.address, Namespace: s.queue, DataConverter: codec, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	s.Client = pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: s.queue, DataConverter: codec})
	require.Eventually(t, func() bool { _, err := s.HasWorker(s.ctx); return err == nil }, patience, 100*time.Millisecond)

	w := worker.New(temporal, s.queue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}})
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return s
}

func TestMemosAndHeartbeatsDecodeInTheirContext(t *testing.T) {
	t.Parallel()
	s := newBoundStage(t)
	wait := jobWait(newAPI(t, state("running")).url)
	wait.Description = "sealed"
	id := s.start(wait)

	s.until(id, func(status spec.Status) bool { return status.Spent.Requests > 5 }) // only a shift's heartbeat tells of these
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		listed, err := s.List(s.ctx, pollkeeper.ListOptions{})
		require.NoError(c, err)
		assert.True(c, slices.ContainsFunc(listed, func(run spec.Summary) bool { return run.Description == "sealed" && run.State == "running" }), listed)
	}, patience, 50*time.Millisecond)
	requireEnding(t, s.cancel(id), spec.Cancelled, spec.ReasonRequested)
}

func TestAPushIsMeasuredThroughTheCodec(t *testing.T) {
	t.Parallel()
	s := newBoundStage(t)
	id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))

	_, err := s.Push(s.ctx, id, markup("grows", 500_000))
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	_, err = s.Push(s.ctx, id, json.RawMessage(`{"id": "fits", "text": "`+strings.Repeat("a", 1_000_000)+`"}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"fits"}, s.pendingKeys(id))
}
