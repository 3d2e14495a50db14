package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/pollkeeper/pollkeeper/spec"
)

const exportAtOnce = "OTEL_BSP_SCHEDULE_DELAY=20"

// collector is an OTLP collector that keeps what it is sent.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	mu      sync.Mutex
	batches []*tracepb.ResourceSpans
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.batches = append(c.batches, request.GetResourceSpans()...)
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *collector) overHTTP(t *testing.T) (url string) {
	return newAPI(t, func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/traces", r.URL.Path)
		var request collectorpb.ExportTraceServiceRequest
		if encoded, err := io.ReadAll(r.Body); assert.NoError(t, err) && assert.NoError(t, proto.Unmarshal(encoded, &request)) {
			_, _ = c.Export(r.Context(), &request)
		}
	}).url
}

func (c *collector) overGRPC(t *testing.T) (url string) {
	server := grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, c)
	return "http://" + serveGRPC(t, server)
}

// serveGRPC serves on loopback until the test ends.
func serveGRPC(t *testing.T, server *grpc.Server) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// spans returns each span's name, status and attributes, with those of its resource.
func (c *collector) spans() (spans []map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, batch := range c.batches {
		for _, scope := range batch.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				fields := map[string]string{"name": span.GetName(), "status": span.GetStatus().GetCode().String(), "message": span.GetStatus().GetMessage()}
				for _, a := range slices.Concat(batch.GetResource().GetAttributes(), span.GetAttributes()) {
					fields[a.GetKey()] = a.GetValue().GetStringValue()
					if number, ok := a.GetValue().GetValue().(*commonpb.AnyValue_IntValue); ok {
						fields[a.GetKey()] = fmt.Sprint(number.IntValue)
					}
				}
				spans = append(spans, fields)
			}
		}
	}
	return spans
}

func TestEachRequestHasASpanAndADuration(t *testing.T) {
	t.Parallel()
	s, c, listen := newShiftStage(t, shared.temporal), new(collector), "localhost:"+unusedPorts(t, 1)[0]
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	reply, finish := switched(state("running"), state("done"))
	job := newAPI(t, drop, code(http.StatusServiceUnavailable), reply)
	config := writeFile(t, "config.yaml", fmt.Sprintf("credentials: {api: {origins: [%q], query: {name: key, env: KEY}}}", job.url))
	w := s.launchWorker([]string{exportAtOnce, "KEY=hidden-key"}, "--config", config, "--otlp-endpoint", c.overHTTP(t), "--listen", listen)
	wait := jobWait(job.url + "/jobs/1?signature=hidden-query")
	wait.Credential = "api"
	id := s.start(wait)
	s.awaitShift(id, job)
	finish()
	requireEnding(t, s.result(id), spec.Satisfied, spec.ReasonState)

	series := fmt.Sprintf(`{.*origin="%s".*task_queue="%s".*`, regexp.QuoteMeta(job.url), regexp.QuoteMeta(s.queue))
	(&devScene{listen: listen}).awaitPage(t, "/metrics",
		fmt.Sprintf(`pollkeeper_request_duration_seconds_count%s} %d$`, series, job.requests()),
		`pollkeeper_request_duration_seconds_bucket`+series+`le="0.25"}`)
	s.eventually("a span for each request", func() bool { return len(c.spans()) >= job.requests() })
	w.signal(os.Interrupt).exits(0)

	spans := c.spans()
	require.Len(t, spans, job.requests())
	assert.NotContains(t, fmt.Sprint(spans), "hidden")
	assert.Subset(t, spans[0], map[string]string{"status": "STATUS_CODE_ERROR", "error.type": "no_response"})
	assert.Subset(t, spans[1], map[string]string{"status": "STATUS_CODE_ERROR", "http.response.status_code": "503"})
	for _, span := range spans[2:] {
		assert.Subset(t, span, map[string]string{
			"service.name": "pollkeeper", "name": "GET", "status": "STATUS_CODE_UNSET", "pollkeeper.id": id,
			"url.full": job.url + "/jobs/1", "http.response.status_code": "200",
		})
	}
}

func TestDevExportsOnlyRequestsAsTheVariablesSay(t *testing.T) {
	t.Parallel()
	for protocol, listen := range map[string]func(*collector, *testing.T) string{"grpc": (*collector).overGRPC, "http/protobuf": (*collector).overHTTP} {
		t.Run(protocol, func(t *testing.T) {
			c, ports := new(collector), unusedPorts(t, 2)
			dev := launchWith(t, []string{
				exportAtOnce, "OTEL_TRACES_EXPORTER=otlp", "OTEL_SERVICE_NAME=poller",
				"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=" + protocol, "OTEL_EXPORTER_OTLP_ENDPOINT=" + listen(c, t),
			}, "dev", "--port", ports[0], "--ui-port", ports[1]).logs("Started Worker")

			launch(t, "wait", newAPI(t, code(http.StatusOK)).url, "--address", "localhost:"+ports[0]).exits(0)

			newShiftStage(t, shared.temporal).eventually("a span", func() bool { return len(c.spans()) > 0 })
			dev.signal(os.Interrupt).exits(0)
			require.Len(t, c.spans(), 1, "the engine sends none of its own")
			assert.Equal(t, "poller", c.spans()[0]["service.name"])
		})
	}
}

func TestACollectorThatHangsHoldsUpNeitherPollsNorAStop(t *testing.T) {
	t.Parallel()
	s, stuck := newShiftStage(t, shared.temporal), newGate()
	// An export may take an hour, and the queue is full after two spans.
	variables := []string{exportAtOnce, "OTEL_BSP_MAX_QUEUE_SIZE=2", "OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000"}
	w := s.launchWorker(variables, "--otlp-endpoint", newAPI(t, stuck.before(code(http.StatusOK))).url)
	defer stuck.open()
	job := newAPI(t, state("running"))
	id := s.start(jobWait(job.url))

	receive(t, stuck.reached)
	s.morePolls(job, 10)
	s.cancel(id)

	w.signal(os.Interrupt).exits(0).logs("the collector did not take the last spans")
}
