package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

const (
	// flushTimeout is how long a stopping worker waits for the collector to take its last spans.
	flushTimeout = time.Second
	tracesPath   = "/v1/traces"
	overHTTP     = "http/protobuf"
	overGRPC     = "grpc"
)

// CheckCollector returns an error unless endpoint can be the URL of an OTLP collector.
func CheckCollector(endpoint string) error {
	u, err := url.Parse(endpoint)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("write an http or https URL, such as http://localhost:4318")
	case u.User != nil || u.RawQuery != "":
		return errors.New("the URL takes no user or query; put a key in OTEL_EXPORTER_OTLP_HEADERS")
	}
	return nil
}

// ExportTraces returns a provider that exports to endpoint or, if that is empty, as OpenTelemetry's variables say. It is nil
// if neither asks for traces. Spans go out in the background, and are dropped while the collector is behind. Stop sends the last ones.
func ExportTraces(ctx context.Context, endpoint string, logger *slog.Logger) (_ trace.TracerProvider, stop func(), _ error) {
	protocol, err := chooseProtocol(endpoint, os.Getenv)
	if protocol == "" {
		return nil, func() {}, err
	}
	exporter, err := newExporter(ctx, protocol, endpoint)
	if err != nil {
		return nil, func() {}, err
	}
	// Later options win. After an error the resource has the attributes that could be read.
	worker, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "pollkeeper")),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		logger.Warn("traces lack some of the worker's attributes", "error", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(worker), sdktrace.WithBatcher(&loggedExporter{SpanExporter: exporter, logger: logger}))
	logger.Info("Exporting traces", "protocol", protocol)
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if provider.Shutdown(ctx) != nil {
			logger.Warn("the collector did not take the last spans in time")
		}
	}, nil
}

// chooseProtocol returns "" if traces are off. An endpoint from the command line wins over the variables that turn them off.
func chooseProtocol(endpoint string, getenv func(string) string) (string, error) {
	// firstSet prefers the variable for traces to the one for all signals.
	firstSet := func(suffix string) (name, value string) {
		if name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix; getenv(name) == "" {
			name = "OTEL_EXPORTER_OTLP_" + suffix
		}
		return name, strings.TrimSpace(getenv(name))
	}
	if endpoint == "" {
		exporters := strings.Fields(strings.ReplaceAll(strings.ToLower(getenv("OTEL_TRACES_EXPORTER")), ",", " "))
		switch name, collector := firstSet("ENDPOINT"); {
		case strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true"), slices.Contains(exporters, "none"), collector == "" && len(exporters) == 0:
			return "", nil
		case len(exporters) > 0 && !slices.Contains(exporters, "otlp"):
			return "", errors.New("OTEL_TRACES_EXPORTER: use otlp or none")
		case collector != "":
			if err := CheckCollector(collector); err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	name, protocol := firstSet("PROTOCOL")
	if protocol = cmp.Or(protocol, overHTTP); protocol != overHTTP && protocol != overGRPC {
		return "", fmt.Errorf("%s: use %s or %s", name, overHTTP, overGRPC)
	}
	return protocol, nil
}

// newExporter connects to nothing yet. The exporters read the other variables themselves, such as those for headers and TLS.
func newExporter(ctx context.Context, protocol, endpoint string) (sdktrace.SpanExporter, error) {
	switch {
	case protocol == overGRPC && endpoint == "":
		return otlptracegrpc.New(ctx)
	case protocol == overGRPC:
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint))
	case endpoint == "":
		return otlptracehttp.New(ctx)
	}
	base := strings.TrimSuffix(strings.TrimRight(endpoint, "/"), tracesPath)
	return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(base+tracesPath))
}

// loggedExporter logs when exports begin to fail, and when they work again. The SDK would give each
// failure to the process's error handler, which the built-in engine silences.
type loggedExporter struct {
	sdktrace.SpanExporter
	logger  *slog.Logger
	failing atomic.Bool
}

func (e *loggedExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	switch wasFailing := e.failing.Swap(err != nil); {
	case err != nil && !wasFailing:
		e.logger.Warn("cannot export traces, so spans are dropped", "error", text.Clip(weburl.Scrub(err.Error()), 300))
	case err == nil && wasFailing:
		e.logger.Info("Exporting traces again")
	}
	return nil
}
