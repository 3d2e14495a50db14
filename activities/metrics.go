package activities

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// maxOriginLabels bounds the series that specs can make a worker keep.
const maxOriginLabels = 100

// metrics is what one worker's activities share of their metrics. The zero value is ready.
type metrics struct {
	mu      sync.Mutex // locked while a gauge is set, so that the last change is the one that stays
	origins map[string]bool
	open    map[string]bool // whether each origin's circuit breaker was open when last published
	shifts  int
	timers  map[string]client.MetricsTimer // of requests, by origin label
	// inShifts is the handler of any shift, and nil before the first. Its tags suit every request of the worker.
	inShifts client.MetricsHandler
}

// workerHandler blanks the SDK's tags for the activity at hand, which would split a worker's gauge into stale copies.
func workerHandler(ctx context.Context) client.MetricsHandler {
	return activity.GetMetricsHandler(ctx).WithTags(map[string]string{"activity_type": "none", "workflow_type": "none"})
}

// shiftHandler names the shared task queue in place of the worker's own, which has a new name at each start.
func (m *metrics) shiftHandler(ctx context.Context, sharedQueue string) client.MetricsHandler {
	handler := workerHandler(ctx).WithTags(map[string]string{"task_queue": sharedQueue})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inShifts = handler
	return handler
}

func (m *metrics) originLabel(url string) string {
	name, _ := weburl.AddressOrigin(url) // the client refuses a URL that has none
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.origins[name] && len(m.origins) >= maxOriginLabels {
		return "other"
	}
	if m.origins == nil {
		m.origins = map[string]bool{}
	}
	m.origins[name] = true
	return name
}

// shiftBegan counts a shift as running until ended is called.
func (m *metrics) shiftBegan(handler client.MetricsHandler) (ended func()) {
	gauge := handler.Gauge(wire.ShiftsMetric)
	add := func(n int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.shifts += n
		gauge.Update(float64(m.shifts))
	}
	add(1)
	return func() { add(-1) }
}

// publishBreakers counts half open as open, since only a request can then change the gauge.
func (m *metrics) publishBreakers(handler client.MetricsHandler, gate *origin.Gate) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open == nil {
		m.open = map[string]bool{}
	}
	breakers := gate.Breakers()
	for name := range m.open {
		if _, configured := breakers[name]; !configured { // a reload has removed it
			breakers[name] = origin.Closed
		}
	}
	for name, state := range breakers {
		open, value := state != origin.Closed, 0.0
		if was, published := m.open[name]; published && was == open {
			continue
		}
		if m.open[name] = open; open {
			value = 1
		}
		handler.WithTags(map[string]string{"origin": name}).Gauge(wire.BreakerOpenMetric).Update(value)
	}
}

// timedSource records how long each request takes, unless it is never sent.
type timedSource struct {
	source.Source
	metrics *metrics
}

func (s timedSource) Do(ctx context.Context, request source.Request) (source.Response, *source.Error) {
	began := time.Now()
	response, err := s.Source.Do(ctx, request)
	if took := time.Since(began); err == nil || err.Sent {
		s.metrics.requestTimer(ctx, request.URL).Record(took)
	}
	return response, err
}

func (m *metrics) requestTimer(ctx context.Context, url string) client.MetricsTimer {
	label := m.originLabel(url)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timers == nil {
		m.timers = map[string]client.MetricsTimer{}
	}
	if m.timers[label] == nil {
		handler := m.inShifts
		if handler == nil {
			handler = workerHandler(ctx)
		}
		m.timers[label] = handler.WithTags(map[string]string{"origin": label}).Timer(wire.RequestDurationMetric)
	}
	return m.timers[label]
}

// requestMetrics counts one activity's requests. It keeps its counters, as a shift makes many alike.
type requestMetrics struct {
	worker   *activities
	handler  client.MetricsHandler
	origin   string
	counters map[requestEnd]client.MetricsCounter
}

type requestEnd struct {
	result meter.Result
	status int
}

func (a *activities) requestMetrics(handler client.MetricsHandler, url string) requestMetrics {
	return requestMetrics{a, handler, a.metrics.originLabel(url), map[requestEnd]client.MetricsCounter{}}
}

func (r requestMetrics) count(attempt meter.Attempt) {
	if !attempt.Unsent || attempt.Outage { // another worker may have opened a shared breaker
		r.worker.metrics.publishBreakers(r.handler, r.worker.gate)
	}
	if attempt.Unsent {
		return
	}
	end := requestEnd{attempt.Result, attempt.Status}
	if r.counters[end] == nil {
		tags := map[string]string{"origin": r.origin, "result": string(end.result), "status": statusLabel(end.status)}
		r.counters[end] = r.handler.WithTags(tags).Counter(wire.RequestsMetric)
	}
	r.counters[end].Inc(1)
}

func statusLabel(status int) string {
	switch status {
	case 0:
		return "none"
	case http.StatusNotModified, http.StatusTooManyRequests:
		return strconv.Itoa(status)
	}
	return strconv.Itoa(status/100) + "xx"
}
