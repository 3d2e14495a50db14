package pollkeeper_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http/httptest"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/fixture/fakeapi"
	"github.com/pollkeeper/pollkeeper/spec"
)

// exampleEnvironment stands in for a Temporal server and a worker, and skips the time between polls.
func exampleEnvironment(options worker.Options) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	return suite.NewTestWorkflowEnvironment().SetWorkerOptions(options).SetTestTimeout(time.Minute)
}

// The plugin gives a worker the workflow pollkeeper.Wait. In a real program these options go to worker.New.
func ExamplePlugin() {
	api := httptest.NewServer(fakeapi.New())
	defer api.Close()

	options := worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}}

	env := exampleEnvironment(options)
	env.ExecuteWorkflow("pollkeeper.Wait", spec.Wait{
		Endpoint: spec.Endpoint{URL: api.URL + "/services/db/healthz", Poll: spec.Poll{Audit: true}},
	})
	var receipt spec.Receipt
	if err := env.GetWorkflowResult(&receipt); err != nil {
		log.Panic(err)
	}
	fmt.Println(receipt.Outcome, receipt.Reason, "after", receipt.Spent.Polls, "polls")
	// Output: satisfied healthy after 4 polls
}

// A workflow of your own waits for a build, and tells a failed build from any other trouble.
func ExampleAwait() {
	api := httptest.NewServer(fakeapi.New())
	defer api.Close()

	type Build struct {
		Artifact string `json:"artifact"`
	}
	release := func(ctx workflow.Context, url string) (string, error) {
		build, _, err := pollkeeper.Await[Build](ctx, spec.Wait{
			Endpoint: spec.Endpoint{
				URL:    url,
				Poll:   spec.Poll{Audit: true}, // each poll is a timer, which a test environment skips
				Budget: spec.Budget{Time: spec.Duration(30 * time.Minute)},
			},
			State:   ".status",
			Success: []string{"done"},
			Failure: []string{"failed"},
			Output:  "{artifact}",
		})
		if ended, ok := errors.AsType[*pollkeeper.OutcomeError](err); ok && ended.Receipt.Outcome == spec.TargetFailed {
			return "nothing to release: the build " + ended.Receipt.Last.State, nil
		}
		if err != nil {
			return "", err
		}
		return "releasing " + build.Artifact, nil
	}

	for _, path := range []string{"/jobs/pass/41", "/jobs/fail/42"} {
		env := exampleEnvironment(worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}})
		env.ExecuteWorkflow(release, api.URL+path)
		var result string
		if err := env.GetWorkflowResult(&result); err != nil {
			log.Panic(err)
		}
		fmt.Println(result)
	}
	// Output:
	// releasing https://artifacts.example/41.tar.gz
	// nothing to release: the build failed
}

// A client starts a wait and follows it to its receipt. This needs a Temporal server and a worker,
// such as "pollkeeper dev", and the fake API of "go run ./fixture".
func ExampleClient() {
	ctx := context.Background()
	temporal, err := client.Dial(client.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer temporal.Close()
	keeper := pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{})

	started, err := keeper.Start(ctx, spec.Wait{
		Meta:     spec.Meta{ID: "build-42"}, // a second call with this ID attaches to the run
		Endpoint: spec.Endpoint{URL: "http://127.0.0.1:8901/jobs/pass/42"},
		State:    ".status",
		Success:  []string{"done"},
		Failure:  []string{"failed"},
	}, pollkeeper.StartOptions{})
	if err != nil {
		log.Panic(err)
	}
	for status, err := range keeper.Follow(ctx, started.ID) {
		switch {
		case err != nil:
			log.Panic(err)
		case status.Receipt != nil:
			fmt.Println(status.Receipt.Outcome, status.Receipt.Message)
		case status.Last != nil:
			fmt.Println(status.Last.State)
		}
	}
}
