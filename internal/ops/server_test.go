package ops

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func listening(t *testing.T) *Server {
	s, err := Listen("127.0.0.1:0", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func page(s *Server, path string) string {
	recorder := httptest.NewRecorder()
	s.http.Handler.ServeHTTP(recorder, httptest.NewRequest("GET", path, nil))
	return recorder.Body.String()
}

func TestReadinessFollowsTheWorker(t *testing.T) {
	s, stopping := listening(t), make(chan struct{})
	require.ErrorContains(t, CheckReady(t.Context(), s.Address()), "starting")

	var down atomic.Bool
	s.Started(Worker{Stopping: stopping, Ping: func(context.Context) error {
		if down.Load() {
			return errors.New("cannot reach Temporal: refused")
		}
		return nil
	}})
	require.NoError(t, CheckReady(t.Context(), s.Address()))
	down.Store(true)
	require.ErrorContains(t, CheckReady(t.Context(), s.Address()), "cannot reach Temporal: refused")
	down.Store(false)
	close(stopping)
	require.ErrorContains(t, CheckReady(t.Context(), s.Address()), "stopping")
	assert.Equal(t, "ok\n", page(s, "/healthz"))
}

func TestOneMetricMayHaveDifferentTags(t *testing.T) {
	s := listening(t)
	tagged := s.Metrics().WithTags(map[string]string{"a": "1"})
	tagged.Counter("calls").Inc(2)
	tagged.Counter("calls").Inc(3)
	tagged.WithTags(map[string]string{"a": "2", "b": "3"}).Counter("calls").Inc(1)
	tagged.Timer("lag").Record(1500 * time.Millisecond)
	for _, line := range []string{`calls_total{a="1"} 5`, `calls_total{a="2",b="3"} 1`, `lag_seconds_sum{a="1"} 1.5`} {
		assert.Contains(t, page(s, "/metrics"), line+"\n")
	}
}

func TestMetricsHaveTheDocumentedNamesAndTypes(t *testing.T) {
	s := listening(t)
	tagged := s.Metrics().WithTags(map[string]string{"origin": "https://a.test"})
	tagged.Counter("pollkeeper_requests").Inc(1)
	tagged.Gauge("pollkeeper_breaker_open").Update(1)
	s.Metrics().Timer("pollkeeper_delivery_lag").Record(time.Minute)
	for range 2 { // A scrape must not reset anything.
		metrics := page(s, "/metrics")
		for _, line := range []string{
			`# TYPE pollkeeper_requests_total counter`, `pollkeeper_requests_total{origin="https://a.test"} 1`,
			`# TYPE pollkeeper_breaker_open gauge`, `pollkeeper_breaker_open{origin="https://a.test"} 1`,
			`# TYPE pollkeeper_delivery_lag_seconds histogram`,
			`pollkeeper_delivery_lag_seconds_bucket{le="15"} 0`, `pollkeeper_delivery_lag_seconds_bucket{le="86400"} 1`,
		} {
			assert.Contains(t, metrics, line+"\n")
		}
		assert.NotRegexp(t, "otel_|target_info", metrics)
	}
}

func TestManySeriesKeepTheirLabels(t *testing.T) {
	s := listening(t)
	for i := range 2500 {
		s.Metrics().WithTags(map[string]string{"n": strconv.Itoa(i)}).Counter("calls").Inc(1)
	}
	assert.Equal(t, 2500, strings.Count(page(s, "/metrics"), `calls_total{n="`))
}

func TestUnhealthyWatchesAreCachedAndAbsentWhenUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lists := 0
		u := &unhealthyWatches{logger: slog.New(slog.DiscardHandler), list: func(ctx context.Context) ([]spec.Summary, error) {
			if lists++; lists == 1 {
				return []spec.Summary{{Unhealthy: "silent"}, {}}, nil
			}
			<-ctx.Done()
			return nil, ctx.Err()
		}}
		out := make(chan prometheus.Metric, 3)
		u.Collect(out)
		u.Collect(out)
		assert.Equal(t, []int{1, 1, 2}, []int{lists, u.count, len(out)})

		time.Sleep(listEvery)
		u.Collect(out)
		assert.Equal(t, []int{2, 2}, []int{lists, len(out)})
	})
}
