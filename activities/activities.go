// Package activities does Pollkeeper's I/O, and holds the worker's [Config]: the secrets, paths and
// commands that a spec only names.
//
// Most programs write a Config, or read one with [LoadConfig], and pass it to pollkeeper.Plugin.
// [Probe] and [Suggest] try a spec or a URL under a config, with no Temporal.
package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/shift"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// Registry is the part of a worker, or of a test environment, that takes activities.
type Registry interface {
	RegisterActivityWithOptions(activity any, options activity.RegisterOptions)
}

// pluginRegistry is the registry that pollkeeper.Plugin passes to Register.
type pluginRegistry interface {
	// Share tells the plugin how to stop the activities, how to give them another config, and which store its workflows
	// are to use. Stop waits for shifts to report and for refresh tokens to be saved. The plugin closes the store after that.
	Share(stop func(), reload func(Config) error, s *store.Store)
}

// webClient is what activities need of a [fetch.Client], besides polls.
type webClient interface {
	Post(context.Context, fetch.Message) (source.Response, *source.Error)
	Permits(source.Request) *source.Error
	Lists(credential, origin string) bool
}

// activities holds what one worker's activities share. A reload may come between any two uses of a field.
type activities struct {
	source source.Source // what polls go to
	client webClient     // what webhooks go to
	gate   *origin.Gate
	sinks  func() map[string]sink.Sink
	store  *store.Store // nil if the config has none

	metrics metrics
}

// Register adds Pollkeeper's activities to a worker. It fails if the config is not valid.
func Register(registry Registry, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	db, err := config.Store.open()
	if err != nil {
		return err
	}
	live := newLiveConfig(db)
	if err := live.load(config); err != nil {
		return err
	}
	a := &activities{client: live, gate: live.gate, sinks: live.sinks, store: store.New(db)}
	a.source = traced(timedSource{live, &a.metrics}, config.TracerProvider)
	shifts := &shift.Host{Max: config.maxShifts(), Begin: a.beginShift}
	if worker, ok := registry.(pluginRegistry); ok {
		worker.Share(func() {
			shifts.Stop()
			live.close()
		}, live.load, a.store)
	}
	registry.RegisterActivityWithOptions(shifts.Reserve, activity.RegisterOptions{Name: wire.ReserveActivity})
	registry.RegisterActivityWithOptions(declineShift, activity.RegisterOptions{Name: wire.ShiftActivity})
	registry.RegisterActivityWithOptions(a.poll, activity.RegisterOptions{Name: wire.PollActivity})
	registry.RegisterActivityWithOptions(a.submit, activity.RegisterOptions{Name: wire.SubmitActivity})
	registry.RegisterActivityWithOptions(a.abandon, activity.RegisterOptions{Name: wire.AbandonActivity})
	registry.RegisterActivityWithOptions(a.expand, activity.RegisterOptions{Name: wire.ExpandActivity})
	registry.RegisterActivityWithOptions(a.walk, activity.RegisterOptions{Name: wire.WalkActivity})
	registry.RegisterActivityWithOptions(a.deliver, activity.RegisterOptions{Name: wire.DeliverActivity})
	registry.RegisterActivityWithOptions(hostEnd, activity.RegisterOptions{Name: wire.HostEndActivity})
	registry.RegisterActivityWithOptions(watchEnd, activity.RegisterOptions{Name: wire.WatchEndActivity})
	registry.RegisterActivityWithOptions(a.poke, activity.RegisterOptions{Name: wire.PokeActivity})
	return nil
}
