package pollkeepertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/pollkeepertest"
	"github.com/pollkeeper/pollkeeper/spec"
)

const ordersURL = "https://shop.test/orders"

func orders() spec.Watch { return spec.Watch{Endpoint: spec.Endpoint{URL: ordersURL}, Key: ".id"} }

func twoEvents() []spec.Event {
	return []spec.Event{pollkeepertest.Event("a", 1), pollkeepertest.Event("b", 2)}
}

func TestASubscriberGetsTheEventsAndThenTheReceipt(t *testing.T) {
	env := newEnvironment()
	env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: "host"})
	stubs := pollkeepertest.New(env)
	stubs.Watch(ordersURL, twoEvents()...).Ending(pollkeepertest.Ended(spec.BudgetExhausted, spec.ReasonDeadline))
	var got []string
	execute(t, env, func(ctx workflow.Context) {
		events := pollkeeper.Subscribe(ctx, orders())
		for event, ok := events.Next(ctx); ok; event, ok = events.Next(ctx) {
			got = append(got, event.Key+string(event.Item))
			assert.NotEmpty(t, event.ID)
		}
		receipt, err := events.Get(ctx)
		assert.ErrorAs(t, err, new(*pollkeeper.OutcomeError))
		assert.Equal(t, spec.KindWatch, receipt.Kind)
	})
	assert.Equal(t, []string{"a1", "b2"}, got)
	assert.Equal(t, []spec.Watch{orders()}, stubs.Watches())
}

func TestAStubbedWatchCanBeCancelledAndSubscribedToAgain(t *testing.T) {
	env := newEnvironment()
	pollkeepertest.New(env).Watch("orders", twoEvents()...).After(time.Hour)
	watch := orders()
	watch.ID = "orders"
	execute(t, env, func(ctx workflow.Context) {
		for range 2 {
			events := pollkeeper.Subscribe(ctx, watch)
			event, _ := events.Next(ctx)
			assert.Equal(t, "a", event.Key)
			events.Cancel()
			_, more := events.Next(ctx)
			assert.False(t, more)
			receipt, _ := events.Get(ctx)
			assert.Equal(t, spec.Cancelled, receipt.Outcome)
		}
	})
}

func TestASubscriptionThatCannotWorkSaysWhy(t *testing.T) {
	for want, spoil := range map[string]func(*spec.Watch){
		"key:":                   func(w *spec.Watch) { w.Key = ".id |" },
		"deliver:":               func(w *spec.Watch) { w.Deliver.Sink = "archive" },
		"this watch has no stub": func(w *spec.Watch) { w.URL += "/7" },
	} {
		env := newEnvironment()
		pollkeepertest.New(env).Watch(ordersURL, twoEvents()...)
		watch := orders()
		spoil(&watch)
		execute(t, env, func(ctx workflow.Context) {
			events := pollkeeper.Subscribe(ctx, watch)
			_, some := events.Next(ctx)
			assert.False(t, some)
			_, err := events.Get(ctx)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestAStubbedWatchStartsItsWorkflowForEachEvent(t *testing.T) {
	env := newEnvironment()
	pollkeepertest.New(env).Watch(ordersURL, twoEvents()...)
	var keys []string
	env.RegisterWorkflowWithOptions(func(_ workflow.Context, event spec.Event) error {
		keys = append(keys, event.Key)
		return nil
	}, workflow.RegisterOptions{Name: "Ship"})
	watch := orders()
	watch.Deliver.Workflow = "Ship"
	execute(t, env, func(ctx workflow.Context) {
		assert.NoError(t, workflow.ExecuteChildWorkflow(ctx, "pollkeeper.Watch", watch).Get(ctx, nil))
	})
	assert.Equal(t, []string{"a", "b"}, keys)
}

func TestAHostThatContinuesAsNewByItsHistoryCanBeTested(t *testing.T) {
	env := newEnvironment().SetTestTimeout(10 * time.Second)
	env.SetCurrentHistoryLength(5000)
	pollkeepertest.New(env).Watch(ordersURL, twoEvents()...)
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		pollkeeper.Subscribe(ctx, orders()).Next(ctx)
		return workflow.NewContinueAsNewError(ctx, "Host")
	})
	assert.True(t, workflow.IsContinueAsNewError(env.GetWorkflowError()), env.GetWorkflowError())
}
