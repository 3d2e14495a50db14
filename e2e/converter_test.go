package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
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

// newBoundStage has a namespace of its own, whose payloads go through a boundCodec. The options dial another client of it.
func newBoundStage(t *testing.T) (shiftStage, client.Options) {
	s := newStage(t)
	_, err := shared.temporal.WorkflowService().RegisterNamespace(s.ctx,
		&workflowservice.RegisterNamespaceRequest{Namespace: s.queue, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour)})
	require.NoError(t, err)
	codec := converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), boundCodec{})
	options := client.Options{HostPort: shared.address, Namespace: s.queue, DataConverter: codec}
	temporal := dial(t, options)
	s.Client = pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: s.queue, DataConverter: codec})
	require.Eventually(t, func() bool { _, err := s.HasWorker(s.ctx); return err == nil }, patience, 100*time.Millisecond)
	return shiftStage{s, temporal}, options
}

// assertEncoded checks that every payload of a workflow's history and memo has been through a boundCodec.
func (s shiftStage) assertEncoded(id string) {
	s.t.Helper()
	stored := []proto.Message{s.describe(id).GetWorkflowExecutionInfo()}
	for all := s.temporal.GetWorkflowHistory(s.ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		require.NoError(s.t, err)
		stored = append(stored, event)
	}
	seen := 0
	for _, message := range stored {
		require.NoError(s.t, proxy.VisitPayloads(s.ctx, message, proxy.VisitPayloadsOptions{
			SkipSearchAttributes: true,
			Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*common.Payload) ([]*common.Payload, error) {
				for _, payload := range payloads {
					seen++
					assert.Contains(s.t, payload.GetMetadata(), "context", "%s stores %s", id, payload.GetData())
				}
				return payloads, nil
			},
		}))
	}
	assert.NotZero(s.t, seen, id)
}

func TestMemosAndShiftsDecodeInTheirContext(t *testing.T) {
	t.Parallel()
	s, _ := newBoundStage(t)
	stop := s.serve(pollkeeper.Config{}, worker.Options{})
	job := newAPI(t, state("running"))
	wait := jobWait(job.url)
	wait.Description = "sealed"
	id := s.start(wait)

	s.awaitShift(id, job)
	made, roster := job.requests(), s.rosterOf(id)
	s.until(id, func(status spec.Status) bool { return status.Spent.Requests > made })
	assert.True(t, s.inShift(id), "the counts came from the shift's worker")
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		listed, err := s.List(s.ctx, pollkeeper.ListOptions{})
		require.NoError(c, err)
		assert.True(c, slices.ContainsFunc(listed, func(run spec.Summary) bool { return run.Description == "sealed" && run.State == "running" }), listed)
	}, patience, 50*time.Millisecond)
	receipt := s.cancel(id)
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	assertExact(t, receipt.Spent, job)

	stop()
	for _, name := range []string{id, roster, wire.CountsID(roster)} {
		s.assertEncoded(name)
	}
}

func TestAPushIsMeasuredThroughTheCodec(t *testing.T) {
	t.Parallel()
	s, _ := newBoundStage(t)
	s.serve(pollkeeper.Config{}, worker.Options{})
	id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))

	_, err := s.Push(s.ctx, id, markup("grows", 500_000))
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	_, err = s.Push(s.ctx, id, json.RawMessage(`{"id": "fits", "text": "`+strings.Repeat("a", 1_000_000)+`"}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"fits"}, keysOf(s.inbox(id)))
}

func TestACommandThatLacksTheCodecNamesItsSetting(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	codec := httptest.NewServer(converter.NewPayloadCodecHTTPHandler(converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true})))
	defer codec.Close()
	withCodec := []string{"TEMPORAL_CODEC_ENDPOINT=" + codec.URL}
	w := s.launchWorker(withCodec)
	target := []string{"--address", shared.address, "--task-queue", s.queue}
	launchWith(t, withCodec, append([]string{"wait", newAPI(t, state("done")).url, "--id", s.queue}, target...)...).exits(0)
	w.signal(os.Interrupt).exits(0)

	for _, command := range []string{"status", "receipt"} {
		assert.Contains(t, launch(t, append([]string{command, s.queue}, target...)...).exits(1).stderr.String(), "TEMPORAL_CODEC_ENDPOINT")
	}
}
