package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.yaml.in/yaml/v3"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// devScene is "pollkeeper dev" with a pending wait, a wait that has failed, and an unhealthy watch with advice.
type devScene struct {
	*stage
	dev        *process
	temporal   client.Client
	ui, listen string
	job, gone  *api
}

func TestMonitoringADevServer(t *testing.T) {
	t.Parallel()
	s := newDevScene(t)
	t.Run("details", s.testDetails)
	t.Run("search attributes", s.testAttributes)
	t.Run("metrics", s.testMetrics)
	t.Run("alerts name real metrics", s.testAlerts)
	t.Run("Web UI", s.testWebUI)
	t.Run("the link to trouble", s.testTroubleLink)
	t.Run("a copy of a run", s.testCopy)
	t.Run("a dead watch", s.testDeadWatch)

	launch(t, "worker", "--check-ready", s.listen).exits(0)
	s.dev.signal(os.Interrupt).exits(0)
	launch(t, "worker", "--check-ready", s.listen).exits(1)
	assert.Contains(t, s.dev.stderr.String(), `"msg":"unhealthy"`)
	for line := range strings.Lines(s.dev.stderr.String()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func newDevScene(t *testing.T) *devScene {
	ports := unusedPorts(t, 3)
	s := &devScene{stage: newStage(t), ui: "http://localhost:" + ports[1], listen: "localhost:" + ports[2]}
	s.job = newAPI(t, body(`{"status": "<img> [x](y) **b** `+"`c`"+`", "progress": 40}`))
	s.gone = newAPI(t, code(http.StatusServiceUnavailable), code(http.StatusGone))
	config := writeFile(t, "config.yaml", fmt.Sprintf("origins: {%q: {breaker: {failures: 5}}}", s.gone.url))
	s.dev = launch(t, "dev", "--port", ports[0], "--ui-port", ports[1], "--listen", s.listen, "--log-format", "json", "--config", config)
	s.awaitPage(t, "/readyz", "ok\n")

	s.temporal = dial(t, client.Options{HostPort: "localhost:" + ports[0]})
	s.Client = pollkeeper.NewClient(s.temporal, pollkeeper.ClientOptions{})
	s.startRuns(t)
	return s
}

func (s *devScene) startRuns(t *testing.T) {
	pending, failing := idleWait(s.job.url), jobWait(s.gone.url)
	pending.ID, pending.Progress, failing.ID = "pending-job", ".progress", "gone-job"
	s.until(s.start(pending), observed)
	requireEnding(t, s.result(s.start(failing)), spec.ObservationError, spec.ReasonHTTPStatus)

	var watch spec.Watch
	require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"id": "quiet-feed", "url": %q, "items": ".", "poll": {"every": "100ms"},
		"deliver": {"webhook": %q}, "unhealthy": {"silent_for": "1s"}, "advice": {"empty_polls": 2}}`,
		newAPI(t, body(`[{"id": 1}, {"id": 2}, {"id": 3}]`)).url, newAPI(t, code(http.StatusOK)).url), &watch))
	s.until(s.start(watch), func(status spec.Status) bool {
		return status.Unhealthy != "" && status.Advice != nil && status.Feed.Delivered == 3
	})
}

// unusedPorts leaves its ports in TIME_WAIT, so that they can be bound by number but the kernel picks them for no one else.
func unusedPorts(t *testing.T, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		dialed, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		accepted, err := listener.Accept()
		require.NoError(t, err)
		require.NoError(t, errors.Join(accepted.Close(), dialed.Close(), listener.Close()))
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// awaitPage returns a page of --listen once it matches every pattern.
func (s *devScene) awaitPage(t *testing.T, path string, patterns ...string) (page string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		response, err := http.Get("http://" + s.listen + path)
		require.NoError(c, err)
		defer func() { _ = response.Body.Close() }()
		content, err := io.ReadAll(response.Body)
		require.NoError(c, err)
		page = string(content)
		for _, pattern := range patterns {
			assert.True(c, regexp.MustCompile("(?m)^"+pattern).MatchString(page), pattern)
		}
	}, patience, 100*time.Millisecond)
	return page
}

func (s *devScene) testDetails(t *testing.T) {
	for id, rows := range map[string][]string{
		"pending-job": {"**State:** `` <img> [x](y) **b** `c` `` (pending) since", "**Progress:** `40`", "**Interval:** 10m", "**Deadline:**"},
		"gone-job":    {"**Outcome:** `observation_error` (`http_status`)", "2 requests"},
		"quiet-feed":  {"**Health:** unhealthy, `no event has come", "**Advice as of", "3 delivered"},
	} {
		awaitDetails(t, s.temporal, id, rows...)
	}
}

func (s *devScene) testAttributes(t *testing.T) {
	for query, id := range map[string]string{
		"PollkeeperKind = 'watch'":                "quiet-feed",
		"PollkeeperClass = 'unhealthy'":           "quiet-feed",
		"PollkeeperClass = 'pending'":             "pending-job",
		"PollkeeperOutcome = 'observation_error'": "gone-job",
		"PollkeeperOrigin = '" + s.job.url + "'":  "pending-job",
	} {
		s.awaitSearch(t, query, id)
	}
}

// awaitSearch returns once a query finds these IDs and no others.
func (s *devScene) awaitSearch(t *testing.T, query string, ids ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		page, err := s.temporal.ListWorkflow(s.ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query})
		require.NoError(c, err)
		var found []string
		for _, run := range page.GetExecutions() {
			found = append(found, run.GetExecution().GetWorkflowId())
		}
		assert.ElementsMatch(c, ids, found)
	}, patience, 100*time.Millisecond, query)
}

func (s *devScene) testTroubleLink(t *testing.T) {
	printed := regexp.MustCompile(`Trouble +` + s.ui + `([^"]+)`).FindStringSubmatch(s.dev.logs("Trouble").log.String())
	require.NotNil(t, printed, s.dev.log.String())
	link, err := url.Parse(printed[1])
	require.NoError(t, err)
	s.awaitSearch(t, link.Query().Get("query"), "gone-job", "quiet-feed")

	manual, err := os.ReadFile("../docs/monitoring.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), printed[1])
}

// testCopy starts a run as "Start Workflow Like This One" does, with the attributes of one that has ended.
func (s *devScene) testCopy(t *testing.T) {
	key := temporal.NewSearchAttributeKeyKeyword
	_, err := s.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{
		ID: "copy", TaskQueue: pollkeeper.DefaultTaskQueue,
		TypedSearchAttributes: temporal.NewSearchAttributes(key("PollkeeperOutcome").ValueSet("target_failed"), key("PollkeeperClass").ValueSet("failure")),
	}, "pollkeeper.Wait", idleWait(newAPI(t, newGate().before(state("done"))).url))
	require.NoError(t, err)
	const cleared = "WorkflowId = 'copy' AND ExecutionStatus = 'Running' AND PollkeeperKind = 'wait' AND PollkeeperOutcome IS NULL AND PollkeeperClass IS NULL"
	s.awaitSearch(t, cleared, "copy")
}

func (s *devScene) testDeadWatch(t *testing.T) {
	watch := spec.Watch{Meta: spec.Meta{ID: "tenant"}, Endpoint: spec.Endpoint{URL: newAPI(t, code(http.StatusForbidden), body("[]")).url}, Items: "."}
	awaitUnhealthy := func(ids ...string) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			runs, err := s.List(s.ctx, pollkeeper.ListOptions{IncludeDeadWatches: true})
			require.NoError(c, err)
			var found []string
			for _, run := range runs {
				if run.Unhealthy != "" {
					found = append(found, run.ID)
				}
			}
			assert.Equal(c, ids, found)
		}, patience, 100*time.Millisecond)
	}
	requireEnding(t, s.result(s.start(watch)), spec.ObservationError, spec.ReasonUnauthorized)
	awaitUnhealthy("quiet-feed", "tenant")
	s.awaitSearch(t, "PollkeeperClass = 'unhealthy'", "quiet-feed", "tenant")
	s.awaitPage(t, "/metrics", `pollkeeper_unhealthy_watches 2$`)

	s.start(watch)
	s.awaitSearch(t, "PollkeeperClass = 'healthy'", "tenant")
	awaitUnhealthy("quiet-feed")
	s.cancel("tenant")
	s.awaitSearch(t, "PollkeeperOutcome = 'cancelled' AND PollkeeperClass IS NULL", "tenant")
	awaitUnhealthy("quiet-feed")
}

func (s *devScene) testMetrics(t *testing.T) {
	gone := `origin="` + regexp.QuoteMeta(s.gone.url) + `"`
	s.awaitPage(t, "/metrics",
		`pollkeeper_requests_total{.*`+gone+`,result="failed",status="5xx".*} 1$`,
		`pollkeeper_requests_total{.*`+gone+`,result="fatal",status="4xx".*} 1$`,
		`pollkeeper_breaker_open{.*`+gone+`.*} 0$`,
		`pollkeeper_outcomes_total{.*kind="wait".*outcome="observation_error",reason="http_status".*} 1$`,
		`pollkeeper_events_delivered_total{.*} 3$`,
		`pollkeeper_delivery_lag_seconds_count{.*} 1$`,
		`pollkeeper_shifts_running{.*} 1$`,
		`pollkeeper_unhealthy_watches 1$`,
		`go_goroutines `)
}

func (s *devScene) testAlerts(t *testing.T) {
	content, err := os.ReadFile("../deploy/alerts.yml")
	require.NoError(t, err)
	var file struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	require.NoError(t, yaml.Unmarshal(content, &file))
	var series []string
	selector := regexp.MustCompile(`\b((?:pollkeeper|temporal|go|process)_\w+)(?:\{(\w+="\w+")?)?`)
	for _, rule := range file.Groups[0].Rules {
		for _, match := range selector.FindAllStringSubmatch(rule.Expr, -1) {
			series = append(series, match[1]+"[{ ].*"+match[2])
		}
	}
	require.NotEmpty(t, series)
	s.awaitPage(t, "/metrics", series...)
}

func (s *devScene) testWebUI(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=10000", "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	list := s.ui + "/namespaces/default/workflows?query=" + url.QueryEscape(`PollkeeperKind="watch"`)
	page, err := exec.CommandContext(ctx, chromium, append(args, list)...).Output()
	require.NoError(t, err)
	assert.True(t, bytes.Contains(page, []byte("quiet-feed")), "the list shows the watch")
	assert.False(t, bytes.Contains(page, []byte("pending-job")), "the filter hides the wait")
}
