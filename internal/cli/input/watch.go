package input

import (
	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/spec"
)

// WatchFlags describe a watch. Most flags are parsed straight into the watch field.
type WatchFlags struct {
	shared  endpointFlags
	watch   spec.Watch
	store   storeFlags
	overlap string // This is no Duration flag, because 0 is allowed here.
}

// Register adds the flags to command.
func (f *WatchFlags) Register(command *cobra.Command) {
	addPresetFlag(command, &f.shared.endpoint.Preset, spec.KindWatch)
	flags, w := command.Flags(), &f.watch
	flags.StringVar(&w.Items, "items", "", "`EXPR` for a page's array of items")
	flags.StringVar(&w.Key, "key", "", "`EXPR` for an item's identity (default .id)")
	flags.StringVar(&w.Updated, "updated", "", "`EXPR` for an item's time")
	flags.StringVar(&w.Version, "version", "", "send a known item again when `EXPR` changes (default: --updated)")
	flags.StringVar(&w.Select, "select", "", "`EXPR` that reshapes an item; giving nothing drops it")
	flags.StringVar(&w.Since.Param, "since-param", "", "send the watermark in the query parameter `NAME`")
	flags.StringVar(&w.Since.UntilParam, "until-param", "", "send the end of the range in the query parameter `NAME`")
	flags.Var((*Duration)(&w.Since.Window), "since-window", "ask for a range of at most `DURATION` at a time")
	flags.StringVar(&w.Expand.URL, "expand", "", "GET the URL that `EXPR` gives for each new or changed item; that body becomes the item")
	flags.Var((*Count)(&w.Expand.Concurrency), "expand-concurrency", "fetch `N` items at once (default 4)")
	flags.StringVar(&f.overlap, "overlap", "", "catch items that show up as much as `DURATION` late (default 5m)")
	flags.StringVar((*string)(&w.Page.Style), "page-style", "", "page by `STYLE`: link (default), cursor, url, offset or number")
	flags.StringVar(&w.Page.Next, "page-next", "", "`EXPR` for the next page's cursor or URL")
	flags.StringVar(&w.Page.Param, "page-param", "", "query parameter `NAME` for the cursor, offset or page number")
	flags.StringVar(&w.Page.More, "page-more", "", "`EXPR` that is false on the last page")
	flags.StringVar(&w.Page.Resume, "page-resume", "", "`EXPR` for the cursor or URL at which the next poll starts")
	flags.VarPF(optionalBoolFlag{&w.Page.ByPosition}, "page-by-position", "",
		"the next page is found by counting rows or pages, so rows can shift; =false if not (default: inferred)").NoOptDefVal = "true"
	flags.StringVar((*string)(&w.Order), "order", "", "the feed's `ORDER`; newest_first lets a poll stop early")
	flags.StringVar(&w.Start, "start", "", "send items from `WHEN`: beginning (default), now or a time")
	flags.BoolVar(&w.Once, "once", false, "end after one complete poll")
	flags.StringVar(&w.Deliver.Webhook, "webhook", "", "POST the events to `URL`")
	flags.StringVar(&w.Deliver.Body, "webhook-body", "", "POST each event on its own, with the body that `EXPR` gives")
	flags.StringVar(&w.Deliver.Sink, "sink", "", "deliver the events to the sink `NAME` in the worker's config")
	flags.StringVar(&w.Wake.Webhook, "wake-webhook", "", "keep the events in the inbox, and POST a poke to `URL` when there are some")
	flags.StringVar(&w.Wake.Sink, "wake-sink", "", "keep the events in the inbox, and poke the sink `NAME` when there are some")
	f.store.register(flags)
	f.shared.Register(flags, endpointHelp{formats: "json (default), text, feed, ndjson, csv or xml", timeout: "never", every: "1m"})
}

// Spec returns the valid watch that the flags describe.
func (f WatchFlags) Spec(url, bearerEnv string) (watch spec.Watch, err error) {
	watch = f.watch
	watch.Store, watch.Changes = f.store.Store != nil && *f.store.Store, f.store.Changes
	watch.Retain, watch.Deletions = f.store.Retain, f.store.Deletions
	if watch.Meta, watch.Endpoint, err = f.shared.read(url, bearerEnv); err != nil {
		return watch, err
	}
	if watch.Deliver.Webhook != "" && watch.Deliver.Sink != "" {
		return watch, exit.Usagef("--webhook and --sink both say where events go; use one")
	}
	if watch.Wake.Webhook != "" && watch.Wake.Sink != "" {
		return watch, exit.Usagef("--wake-webhook and --wake-sink both say whom to poke; use one")
	}
	if f.overlap != "" {
		watch.Since.Overlap = new(spec.Duration)
		if err := watch.Since.Overlap.UnmarshalText([]byte(f.overlap)); err != nil {
			return watch, exit.Usagef("--overlap: %w", err)
		}
	}
	return watch, nameFlag(watch.Validate(), map[string]string{
		"since": "--since-param", "since.overlap": "--overlap", "page": "paging", "deliver.webhook": "--webhook", "deliver.sink": "--sink",
		"since.until_param": "--until-param", "expand.url": "--expand", "deliver.body": "--webhook-body",
		"deliver": "--webhook", "wake": "--wake-webhook or --wake-sink", "deletions": "--deletions-at-most",
	})
}
