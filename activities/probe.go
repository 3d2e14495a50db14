package activities

import (
	"context"
	"encoding/json"

	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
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
	return probeWith(ctx, config, readersOf(s), func(get probe.Get) (probe.Report, error) { return probe.Try(s, get) })
}

// Suggest is [Probe] for an endpoint that has no spec yet. It reads only URL, Headers, Credential and
// Preset, and its report has a suggested spec. It fails if the response says too little to go by.
func Suggest(ctx context.Context, config Config, e spec.Endpoint) (json.RawMessage, error) {
	return probeWith(ctx, config, nil, func(get probe.Get) (probe.Report, error) { return probe.Explore(e, get) })
}

// readersOf returns a reader for each request that probe.Try makes, in the same order.
func readersOf(s spec.Spec) (readers []reader) {
	switch s := s.(type) {
	case spec.Wait:
		return []reader{waitReader{spec: new(s.WithDefaults())}}
	case spec.Watch:
		return []reader{watchReader{spec: new(s.WithDefaults())}}
	case spec.Group:
		for _, name := range s.Names() {
			readers = append(readers, readersOf(s.Waits[name])...)
		}
	}
	return readers
}

// probeWith makes each request by the rules of the next reader, or by the default rules if there is none.
func probeWith(ctx context.Context, config Config, readers []reader, run func(probe.Get) (probe.Report, error)) (json.RawMessage, error) {
	client, err := config.client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	report, err := run(func(request probe.Request) (probe.Result, error) {
		get := source.Request{URL: request.URL, Headers: request.Headers, Credential: request.Credential, Timeout: request.Timeout}
		if len(readers) > 0 {
			get, readers = withRules(get, readers[0]), readers[1:]
		}
		got, failure := client.Do(ctx, get)
		if failure != nil {
			return probe.Result{Failure: new(attemptOf(failure))}, ctx.Err()
		}
		return probe.Result{Response: got}, nil
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(report)
}
