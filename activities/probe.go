package activities

import (
	"context"

	"github.com/pollkeeper/pollkeeper/internal/fetch"
	"github.com/pollkeeper/pollkeeper/internal/probe"
	"github.com/pollkeeper/pollkeeper/internal/response"
)

// Probe makes one GET as a worker with this config would, outside any workflow. It serves the probe
// command. It fails only if the config is not valid: a request that failed is in the result.
func Probe(ctx context.Context, config Config, request probe.Request) (probe.Result, error) {
	client, err := config.client()
	if err != nil {
		return probe.Result{}, err
	}
	defer client.Close()
	got, failure := client.Get(ctx, fetch.Request{
		URL: request.URL, Headers: request.Headers, Credential: request.Credential, Timeout: request.Timeout, Peek: request.Peek,
	})
	if failure != nil {
		return probe.Result{Failure: new(attemptOf(failure))}, nil
	}
	listed := func(origin string) bool { return client.Lists(request.Credential, origin) }
	return probe.Result{Response: response.Response(got), Listed: listed}, nil
}
