package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/spec"
)

const watchHelp = `A watch prints its events on standard output, one JSON object a line, unless it delivers them
elsewhere or wakes a consumer. Progress and its receipt go to standard error. The same command
later goes on where it stopped; --fresh starts over.`

func (a *app) watchCommand() *cobra.Command {
	var (
		fields watchFlags
		start  startFlags
	)
	command := &cobra.Command{
		Use:   "watch URL",
		Short: "Follow a feed and hand on each new or changed item",
		Long: `Follow a feed and hand on each new or changed item.

Each EXPR is jq. Without --items or --format feed, the whole body is one item, sent whenever it
changes. For the fields that have no flag, save the output of --print-spec, add to it and use "run".

` + watchHelp + "\n\n" + exitCodeHelp,
		Example: `  pollkeeper watch https://blog.example.com/feed.xml --format feed --start now
  pollkeeper watch https://api.example.com/orders --items .data --updated .updated_at \
    --since-param updated_since --exec ./handle-order.sh
  pollkeeper watch https://api.example.com/items --items .items --once \
    --page-style cursor --page-param cursor --page-next .next_cursor`,
		Args:              oneArgument("URL"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			watch, err := fields.spec(args[0], start.worker.bearerEnv)
			if err != nil {
				return err
			}
			return a.start(ctx, watch, start)
		}),
	}
	addPresetFlag(command, &fields.shared.endpoint.Preset, spec.KindWatch)
	fields.register(command.Flags())
	start.registerForWatches(command.Flags())
	start.worker.registerBearer(command.Flags())
	start.register(command)
	return command
}

// watchFlags hold a watch's fields. Those that need no reading go straight into watch.
type watchFlags struct {
	shared  endpointFlags
	watch   spec.Watch
	overlap string // text, as 0 is a value here
}

func (f *watchFlags) register(flags *pflag.FlagSet) {
	w := &f.watch
	flags.StringVar(&w.Items, "items", "", "`EXPR` for a page's array of items")
	flags.StringVar(&w.Key, "key", "", "`EXPR` for an item's identity (default .id)")
	flags.StringVar(&w.Updated, "updated", "", "`EXPR` for an item's time")
	flags.StringVar(&w.Version, "version", "", "send a known item again when `EXPR` changes (default: --updated)")
	flags.StringVar(&w.Select, "select", "", "`EXPR` that reshapes an item; giving nothing drops it")
	flags.StringVar(&w.Since.Param, "since-param", "", "send the watermark in the query parameter `NAME`")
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
	flags.StringVar(&w.Deliver.Sink, "sink", "", "deliver the events to the sink `NAME` in the worker's config")
	flags.StringVar(&w.Wake.Webhook, "wake-webhook", "", "keep the events in the inbox, and POST a poke to `URL` when there are some")
	flags.StringVar(&w.Wake.Sink, "wake-sink", "", "keep the events in the inbox, and poke the sink `NAME` when there are some")
	f.shared.register(flags, endpointHelp{formats: "json (default), text or feed", timeout: "never", every: "1m"})
}

// spec returns the valid watch that the flags describe.
func (f watchFlags) spec(url, bearerEnv string) (watch spec.Watch, err error) {
	watch = f.watch
	if watch.Meta, watch.Endpoint, err = f.shared.read(url, bearerEnv); err != nil {
		return watch, err
	}
	if watch.Deliver.Webhook != "" && watch.Deliver.Sink != "" {
		return watch, usagef("--webhook and --sink both say where events go; use one")
	}
	if watch.Wake.Webhook != "" && watch.Wake.Sink != "" {
		return watch, usagef("--wake-webhook and --wake-sink both say whom to poke; use one")
	}
	if f.overlap != "" {
		watch.Since.Overlap = new(spec.Duration)
		if err := watch.Since.Overlap.UnmarshalText([]byte(f.overlap)); err != nil {
			return watch, usagef("--overlap: %w", err)
		}
	}
	return watch, blameFlag(watch.Validate(), map[string]string{
		"since": "--since-param", "since.overlap": "--overlap", "page": "paging", "deliver.webhook": "--webhook", "deliver.sink": "--sink",
		"wake": "--wake-webhook or --wake-sink",
	})
}
