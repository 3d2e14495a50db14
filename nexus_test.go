package pollkeeper_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestTheNexusServiceIsOptIn(t *testing.T) {
	healthy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer healthy.Close()
	call := func(config pollkeeper.Config) error {
		env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
		env.SetWorkerOptions(worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(config)}})
		env.ExecuteWorkflow(func(ctx workflow.Context) error {
			_, _, err := pollkeeper.AwaitNexus[struct{}](ctx, "polling", spec.Wait{Endpoint: spec.Endpoint{URL: healthy.URL}})
			return err
		})
		return env.GetWorkflowError()
	}

	assert.NoError(t, call(pollkeeper.Config{Nexus: true}))
	assert.ErrorContains(t, call(pollkeeper.Config{}), "no nexus services registered")
}
