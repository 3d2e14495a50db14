package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"go.temporal.io/sdk/temporal"
)

// Exporter holds the host's own activity. Pollkeeper only sends GETs, so starting a job is the host's part.
type Exporter struct {
	API string
}

// StartExport starts a job and returns its URL. The API creates only one job for each idempotency key.
func (e *Exporter) StartExport(ctx context.Context, report, key string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.API+"/exports?report="+url.QueryEscape(report), nil)
	if err != nil {
		return "", temporal.NewNonRetryableApplicationError(err.Error(), "BadAPI", nil)
	}
	request.Header.Set("Idempotency-Key", url.QueryEscape(key))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()

	if status := response.StatusCode; status >= 300 {
		transient := status == http.StatusTooManyRequests || status >= 500
		return "", temporal.NewApplicationErrorWithOptions("starting the export: "+response.Status, "Refused", temporal.ApplicationErrorOptions{NonRetryable: !transient})
	}
	job, err := response.Location()
	if err != nil {
		return "", fmt.Errorf("starting the export: %w", err)
	}
	return job.String(), nil
}
