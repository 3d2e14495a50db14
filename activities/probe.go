package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Probe makes a spec's first request, or one for each member of a group, as a worker with this config
// would but outside any workflow. It returns what the spec's rules make of the response, as the JSON
// that "pollkeeper probe --json" prints. A request that failed is in that report, and is no error.
func Probe(ctx context.Context, config Config, s spec.Spec) (json.RawMessage, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return probeWith(ctx, config, func(get probe.Get) (probe.Report, error) { return probe.Try(s, get) })
}

// ProbeOptions say what [ProbePolls] does.
type ProbeOptions struct {
	// Polls is how many polls to make, from 1 to 100.
	Polls int
	// Verbose adds each request and reply to the report, redacted.
	Verbose bool
	// OnPause, if set, hears of each pause that a server has asked for as it begins, with the header that asked.
	OnPause func(pause time.Duration, header string)
}

// ProbePolls is [Probe] for whole polls, with their pages and expanded items. Its report also has what each poll of a
// wait saw, or the events that each poll of a watch would send. It delivers nothing, and stops at a request that fails.
func ProbePolls(ctx context.Context, config Config, s spec.Spec, options ProbeOptions) (json.RawMessage, error) {
	if options.Polls < 1 || options.Polls > probe.MaxPolls {
		return nil, fmt.Errorf("the number of polls must be from 1 to %d", probe.MaxPolls)
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	sleep := func(d time.Duration, pacedBy string) error {
		if pacedBy != "" && options.OnPause != nil {
			options.OnPause(d, pacedBy)
		}
		return times.Sleep(ctx, d)
	}
	return probeWith(ctx, config, func(get probe.Get) (probe.Report, error) {
		return probe.Trace{Polls: options.Polls, Verbose: options.Verbose, Get: get, Now: time.Now, Sleep: sleep}.Try(s)
	})
}

// Suggest is [Probe] for an endpoint that has no spec yet. It reads only URL, Check, Args, Method, ReadOnly, Body, Headers,
// Credential, Compression and Preset, and its report has a suggested spec. It fails if the response says too little to go by.
func Suggest(ctx context.Context, config Config, e spec.Endpoint) (json.RawMessage, error) {
	return probeWith(ctx, config, func(get probe.Get) (probe.Report, error) { return probe.Explore(e, get) })
}

func probeWith(ctx context.Context, config Config, run func(probe.Get) (probe.Report, error)) (json.RawMessage, error) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(config.Credentials)), Credential.refreshes) {
		config.Store = Store{} // A probe needs the store only to share a refresh token with workers.
	}
	db, err := config.Store.open()
	if err != nil {
		return nil, err
	}
	if db != nil {
		defer func() { _ = db.Close() }()
	}
	client, err := config.client(db)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	sources, err := sourcesOf(config, client)
	if err != nil {
		return nil, err
	}
	report, err := run(func(request source.Request) (probe.Result, error) {
		got, failure := sources.Do(ctx, request)
		if failure != nil {
			return probe.Result{Failure: failure}, ctx.Err()
		}
		return probe.Result{Response: got}, nil
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(report)
}
