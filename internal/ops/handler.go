package ops

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/client"
)

const help = "See docs/monitoring.md, or for temporal_* the metrics reference of Temporal's SDKs."

// series is an unchecked collector, because the SDK gives one metric different tags in different places.
type series struct{ byKey sync.Map }

func (*series) Describe(chan<- *prometheus.Desc) {}

func (s *series) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s.byKey.Range {
		out <- metric.(prometheus.Metric)
	}
}

// handler is Temporal's metrics handler over Prometheus.
type handler struct {
	series *series
	tags   map[string]string
}

func (h handler) WithTags(tags map[string]string) client.MetricsHandler {
	merged := make(map[string]string, len(h.tags)+len(tags))
	maps.Copy(merged, h.tags)
	maps.Copy(merged, tags)
	return handler{h.series, merged}
}

func (h handler) Counter(name string) client.MetricsCounter {
	return counter{metricOf(h, name+"_total", func(o prometheus.Opts) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts(o))
	})}
}

func (h handler) Gauge(name string) client.MetricsGauge {
	return gauge{metricOf(h, name, func(o prometheus.Opts) prometheus.Gauge {
		return prometheus.NewGauge(prometheus.GaugeOpts(o))
	})}
}

func (h handler) Timer(name string) client.MetricsTimer {
	return timer{metricOf(h, name+"_seconds", func(o prometheus.Opts) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: o.Name, Help: o.Help, ConstLabels: o.ConstLabels,
			Buckets: []float64{.01, .05, .1, .5, 1, 5, 15, 60, 300, 900, 3600, 6 * 3600, 24 * 3600},
		})
	})}
}

func metricOf[M prometheus.Metric](h handler, name string, create func(prometheus.Opts) M) M {
	key := fmt.Sprintf("%s%q", name, h.tags) // fmt sorts a map's keys
	metric, found := h.series.byKey.Load(key)
	if !found {
		metric, _ = h.series.byKey.LoadOrStore(key, create(prometheus.Opts{Name: name, Help: help, ConstLabels: h.tags}))
	}
	return metric.(M)
}

type counter struct{ prometheus.Counter }

func (c counter) Inc(n int64) { c.Add(float64(n)) }

type gauge struct{ prometheus.Gauge }

func (g gauge) Update(value float64) { g.Set(value) }

type timer struct{ prometheus.Histogram }

func (t timer) Record(d time.Duration) { t.Observe(d.Seconds()) }
