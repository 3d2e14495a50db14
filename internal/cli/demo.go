package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/fixture/fakeapi"
	"github.com/pollkeeper/pollkeeper/spec"
)

const demoNextSteps = `Every run ended as it should. Next, try something of your own:

  pollkeeper wait http://localhost:8080/healthz
  pollkeeper wait URL --state-expr .status --success done --failure failed
  pollkeeper watch URL --items .items
`

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See waits and watches run against a fake API",
		Long: `Run waits and watches against a fake API, and explain each receipt. The API and the engine
run in this process, on loopback, and leave nothing behind. It fails if a run ends otherwise
than it should.`,
		Example: "  pollkeeper demo",
		Args:    cobra.NoArgs,
		RunE:    action(func(ctx context.Context, _ []string) error { return a.demo(ctx) }),
	}
}

func (a *app) demo(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	api := &http.Server{Handler: fakeapi.New(), ReadHeaderTimeout: callTimeout}
	go func() { _ = api.Serve(listener) }() // if it fails, so do the scenarios
	defer func() { _ = api.Close() }()

	s, err := a.open(ctx, target{taskQueue: pollkeeper.DefaultTaskQueue})
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.hostForegroundWorker(activities.Config{}); err != nil {
		return err
	}
	a.progress.Notef("Using %s, and a fake API at %s.", s.target, listener.Addr())

	origin := "http://" + listener.Addr().String()
	all := append(waitScenarios(origin), watchScenarios(origin)...)
	for i, scene := range all {
		if err := a.say("\n%d/%d  %s\n", i+1, len(all), scene.title); err != nil {
			return err
		}
		if err := a.play(ctx, s, scene); err != nil {
			return err
		}
	}
	return a.say("\n%s", demoNextSteps)
}

func (a *app) play(ctx context.Context, s *session, scene scenario) error {
	started, err := s.Start(ctx, scene.run, pollkeeper.StartOptions{Consumed: readsInbox(scene.run)})
	if err == nil && readsInbox(scene.run) {
		err = a.showEvents(ctx, s, started.ID, scene)
	}
	if err != nil {
		return err
	}
	receipt, err := a.follow(ctx, s, followed{id: started.ID})
	if err != nil {
		return err
	}
	if err := a.out.Receipt(receipt); err != nil {
		return err
	}
	if receipt.Outcome != scene.outcome || receipt.Reason != scene.reason {
		return fmt.Errorf("the demo expected %s to end as %s (%s)", started.ID, scene.outcome, scene.reason)
	}
	return a.say("  → %s\n", scene.lesson)
}

func (a *app) say(format string, args ...any) error {
	_, err := fmt.Fprintf(a.Stdout, format, args...)
	return err
}

type scenario struct {
	title   string
	run     spec.Spec
	outcome spec.Outcome
	reason  spec.Reason
	lesson  string
	keys    string // of a watch's events
}

func waitScenarios(api string) []scenario {
	const beat = spec.Duration(300 * time.Millisecond)
	endpoint := func(path string) spec.Endpoint {
		return spec.Endpoint{
			URL:    api + path,
			Poll:   spec.Poll{Every: beat},
			Retry:  spec.Retry{Initial: beat},
			Budget: spec.Budget{Time: spec.Duration(time.Minute)},
		}
	}
	job := func(name string) spec.Wait {
		return spec.Wait{
			Meta: spec.Meta{ID: "demo-" + name}, Endpoint: endpoint("/jobs/" + name + "/demo"),
			State: ".status", Pending: []string{"queued", "running"}, Success: []string{"done"}, Failure: []string{"failed"},
			Progress: ".progress", Detail: ".error", Output: ".artifact",
		}
	}
	stalled, unknown, capped := job("stall"), job("unknown"), job("stall")
	stalled.StallAfter = 5 * beat
	unknown.UnknownFor = new(2 * beat)
	capped.ID, capped.Endpoint = "demo-budget", endpoint("/jobs/stall/budget")
	capped.Budget.Requests = 4
	service := spec.Wait{Meta: spec.Meta{ID: "demo-health"}, Endpoint: endpoint("/services/demo/healthz")}

	return []scenario{
		{"A job that passes", job("pass"), spec.Satisfied, spec.ReasonState,
			"Exit 0. The receipt has each state, the spend and the job's artifact.", ""},
		{"A job that fails", job("fail"), spec.TargetFailed, spec.ReasonState,
			"Exit 3, at once and with the job's own error. No timeout had to run out.", ""},
		{"An API that flaps with 5xx", job("flaky"), spec.Satisfied, spec.ReasonState,
			"Exit 0. Errors were retried with backoff: more requests than polls.", ""},
		{"An API that throttles with 429", job("throttled"), spec.Satisfied, spec.ReasonState,
			"Exit 0. Each Retry-After was obeyed before the next request.", ""},
		{"A job that stops moving", stalled, spec.HandedOff, spec.ReasonStalled,
			"Exit 6. Nothing changed for stall_after, so a person should look.", ""},
		{"A state that nobody listed", unknown, spec.ObservationError, spec.ReasonUnknownState,
			"Exit 5. An unknown state is never taken for success, or for failure.", ""},
		{"A budget of four requests", capped, spec.BudgetExhausted, spec.ReasonRequests,
			"Exit 4. The job may still be running, but no fifth request was sent.", ""},
		{"A service that is starting", service, spec.Satisfied, spec.ReasonHealthy,
			"Exit 0. With no state rule, a wait is a health check: 503 is pending.", ""},
	}
}
