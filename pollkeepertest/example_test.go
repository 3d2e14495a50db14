package pollkeepertest_test

import (
	"fmt"
	"log"
	"log/slog"

	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/pollkeepertest"
	"github.com/pollkeeper/pollkeeper/spec"
)

type Build struct {
	Artifact string `json:"artifact"`
}

// Release is the workflow under test.
func Release(ctx workflow.Context, run string) (string, error) {
	build, _, err := pollkeeper.Await[Build](ctx, spec.Wait{
		Endpoint: spec.Endpoint{URL: "https://ci.example.com/runs/" + run},
		State:    ".status",
		Success:  []string{"passed"},
		Output:   "{artifact}",
	})
	return build.Artifact, err
}

func newEnvironment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	return suite.NewTestWorkflowEnvironment()
}

func Example() {
	env := newEnvironment()
	stub := pollkeepertest.Stub(env, pollkeepertest.Satisfied(Build{Artifact: "42.tar.gz"}))

	env.ExecuteWorkflow(Release, "42")

	var artifact string
	if err := env.GetWorkflowResult(&artifact); err != nil {
		log.Panic(err)
	}
	fmt.Println(artifact, "from", stub.Waits()[0].URL)
	// Output: 42.tar.gz from https://ci.example.com/runs/42
}
