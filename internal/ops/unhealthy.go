package ops

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// listEvery keeps frequent scrapes from overloading Temporal's visibility store.
	listEvery = 15 * time.Second
	// listTimeout is half of Prometheus's default scrape timeout.
	listTimeout = 5 * time.Second
)

// unhealthyWatches is a gauge that is read from Temporal when scraped. While Temporal does not answer
// it is absent, since an old or zero value would be mistaken for good health.
type unhealthyWatches struct {
	list   func(context.Context) ([]spec.Summary, error)
	logger *slog.Logger

	mu       sync.Mutex
	listedAt time.Time
	count    int
	known    bool
}

func (*unhealthyWatches) Describe(chan<- *prometheus.Desc) {}

func (u *unhealthyWatches) Collect(out chan<- prometheus.Metric) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.listedAt) >= listEvery {
		u.refresh()
	}
	if u.known {
		desc := prometheus.NewDesc("pollkeeper_unhealthy_watches", "Watches in the namespace that are unhealthy, or died in the last 7 days.", nil, nil)
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(u.count))
	}
}

func (u *unhealthyWatches) refresh() {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	runs, err := u.list(ctx)
	if err != nil {
		u.logger.Warn("cannot count unhealthy watches", "error", err)
	}
	u.listedAt, u.count, u.known = time.Now(), 0, err == nil
	for _, run := range runs {
		if run.Unhealthy != "" {
			u.count++
		}
	}
}
