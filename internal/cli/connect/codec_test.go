package connect

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
)

// withCodec returns the options for a codec server that compresses, and that answers 503 while down is set.
func withCodec(t *testing.T) (options *client.Options, down *atomic.Bool) {
	down = new(atomic.Bool)
	codec := converter.NewPayloadCodecHTTPHandler(converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		assert.Equal(t, "prod", r.Header.Get("X-Namespace"))
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		codec.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	clitest.Isolate(t)
	t.Setenv("TEMPORAL_CODEC_ENDPOINT", server.URL+"/")
	t.Setenv("TEMPORAL_CODEC_AUTH", "Bearer token")
	chosen, err := parseTarget(t, "--namespace prod").Choose(false)
	require.NoError(t, err)
	return chosen.External, down
}

func TestTheCodecEncodesAnErrorsDetails(t *testing.T) {
	options, _ := withCodec(t)

	failure := options.FailureConverter.ErrorToFailure(temporal.NewApplicationError("failed", "type", "receipt"))

	details := failure.GetApplicationFailureInfo().GetDetails()
	assert.Equal(t, "binary/zlib", string(details.Payloads[0].Metadata[converter.MetadataEncoding]))
}

func TestACodecThatIsDownFailsACommandButOnlyAWorkflowsTask(t *testing.T) {
	options, down := withCodec(t)
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	env.SetDataConverter(options.DataConverter)

	env.ExecuteWorkflow(func(workflow.Context) (string, error) {
		down.Store(true)
		return "receipt", nil
	})

	require.ErrorAs(t, env.GetWorkflowError(), new(*temporal.PanicError), "a worker tries the task again after a panic")
	_, err := options.DataConverter.ToPayload("spec")
	assert.ErrorContains(t, err, "the codec at 127.0.0.1:")
}

func TestACodecsEndpointIsAURLOrEmpty(t *testing.T) {
	clitest.Isolate(t)
	t.Setenv("TEMPORAL_CODEC_ENDPOINT", "")
	chosen, err := parseTarget(t, "").Choose(false)
	require.NoError(t, err)
	assert.Nil(t, chosen.External.DataConverter)

	t.Setenv("TEMPORAL_CODEC_ENDPOINT", "localhost:8081")
	_, err = parseTarget(t, "").Choose(false)
	assert.ErrorContains(t, err, "must be an http or https URL")
}
