package ops

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

const maxReasonBytes = 500

// CheckReady asks the server at a host and port whether its worker is ready, and returns an error that says why if it is not.
func CheckReady(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*pingTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, (&url.URL{Scheme: "http", Host: address, Path: "/readyz"}).String(), nil)
	if err != nil {
		return err
	}
	direct := &http.Transport{DisableKeepAlives: true} // It uses no proxy, since a worker's proxy is for the APIs that it polls.
	response, err := direct.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no worker answers at %s: %w", address, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, maxReasonBytes)) // The status alone shows that the worker is not ready.
	return fmt.Errorf("not ready (HTTP %d): %s", response.StatusCode, bytes.TrimSpace(reason))
}
