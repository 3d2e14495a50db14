package ops

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// newMetricsHandler returns a handler for a Temporal client, whose metrics appear in registry.
func newMetricsHandler(registry prometheus.Registerer, logger *slog.Logger) (client.MetricsHandler, error) {
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	// By default OpenTelemetry drops the labels of a metric's series past the 2,000th. We bound the origins ourselves.
	provider := metric.NewMeterProvider(metric.WithReader(exporter), metric.WithView(view), metric.WithCardinalityLimit(0))
	return opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
		Meter:                provider.Meter("pollkeeper"),
		UseMonotonicCounters: true, // Without this, counters are exported as gauges and lose their _total.
		OnError:              func(err error) { logger.Warn("cannot record a metric", "error", err) },
	}), nil
}

// view gives every metric its help text, and every histogram its buckets: from 10 ms to a day, or finer ones for requests.
func view(i metric.Instrument) (metric.Stream, bool) {
	stream := metric.Stream{Name: i.Name, Unit: i.Unit, Description: "See docs/monitoring.md, or for temporal_* the metrics reference of Temporal's SDKs."}
	switch {
	case i.Name == wire.RequestDurationMetric:
		stream.Aggregation = metric.AggregationExplicitBucketHistogram{Boundaries: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300}}
	case i.Kind == metric.InstrumentKindHistogram:
		stream.Aggregation = metric.AggregationExplicitBucketHistogram{Boundaries: []float64{.01, .05, .1, .5, 1, 5, 15, 60, 300, 900, 3600, 6 * 3600, 24 * 3600}}
	}
	return stream, true
}
