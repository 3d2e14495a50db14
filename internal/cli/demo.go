package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/fixture/fakeapi"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/foreground"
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
		RunE:    exit.Action(func(ctx context.Context, _ []string) error { return a.demo(ctx) }),
	}
}

func (a *app) demo(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	api := &http.Server{Handler: fakeapi.New(), ReadHeaderTimeout: connect.CallTimeout}
	go func() { _ = api.Serve(listener) }() // If this fails, so do the scenarios.
	defer func() { _ = api.Close() }()

	s, err := a.connector.Open(ctx, connect.Target{TaskQueue: pollkeeper.DefaultTaskQueue})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.HostForegroundWorker(activities.Config{}); err != nil {
		return err
	}
	a.Progress.Notef("Using %s, and a fake API at %s.", s.Target, listener.Addr())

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

func (a *app) play(ctx context.Context, s *connect.Session, scene scenario) error {
	started, err := s.Start(ctx, scene.run, pollkeeper.StartOptions{Consumed: foreground.ReadsInbox(scene.run)})
	if err == nil && foreground.ReadsInbox(scene.run) {
		err = a.showEvents(ctx, s, started.ID, scene)
	}
	if err != nil {
		return err
	}
	receipt, err := a.Await(ctx, s, foreground.Run{ID: started.ID})
	if err != nil {
		return err
	}
	if err := a.Out.Receipt(receipt); err != nil {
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

// showEvents prints a demo watch's events, and checks that they are the scenario's.
func (a *app) showEvents(ctx context.Context, s *connect.Session, id string, scene scenario) error {
	var keys []string
	err := s.Consume(ctx, id, foreground.PrintBatch, func(_ context.Context, events []spec.Event) error {
		for _, event := range events {
			keys = append(keys, event.Key)
			if err := a.say("  %s %s\n", event.Change, event.Item); err != nil {
				return err
			}
		}
		return nil
	})
	if got := strings.Join(keys, " "); err == nil && got != scene.keys {
		return fmt.Errorf("the demo expected the events %s from %s, but got %s", scene.keys, id, got)
	}
	return err
}
