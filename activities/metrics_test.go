package activities

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/source/origin"
)

func TestOriginLabelsAreBounded(t *testing.T) {
	var m metrics
	for i := range maxOriginLabels {
		name := fmt.Sprintf("https://%d.example.com", i)
		assert.Equal(t, name, m.originLabel(name+"/jobs?token=secret"))
	}
	assert.Equal(t, "other", m.originLabel("https://late.example.com/"))
	assert.Equal(t, "https://0.example.com", m.originLabel("https://0.example.com/more"))
}

// gaugeLog keeps the values that any gauge is given.
type gaugeLog struct {
	client.MetricsHandler
	values []float64
}

func (g *gaugeLog) WithTags(map[string]string) client.MetricsHandler { return g }
func (g *gaugeLog) Gauge(string) client.MetricsGauge                 { return g }
func (g *gaugeLog) Update(value float64)                             { g.values = append(g.values, value) }

func TestABreakerIsPublishedWhenItChanges(t *testing.T) {
	const name = "https://api.example.com"
	gate := origin.New(map[string]origin.Limits{name: {Failures: 2, Recovery: time.Hour}}, origin.SystemClock{}, origin.Sharing{})
	pass, _ := gate.Enter(t.Context(), origin.Claim{Caller: origin.Caller{Origin: name}})
	var m metrics
	var gauge gaugeLog
	for _, verdict := range []origin.Verdict{origin.Answered, origin.Failed, origin.Failed, origin.Failed, origin.Answered} {
		pass.Done(verdict, "")
		m.publishBreakers(&gauge, gate)
	}
	assert.Equal(t, []float64{0, 1, 0}, gauge.values)
}

func TestARemovedBreakerIsPublishedAsClosed(t *testing.T) {
	const name = "https://api.example.com"
	gate := origin.New(map[string]origin.Limits{name: {Failures: 1, Recovery: time.Hour}}, origin.SystemClock{}, origin.Sharing{})
	pass, _ := gate.Enter(t.Context(), origin.Claim{Caller: origin.Caller{Origin: name}})
	pass.Done(origin.Failed, "")
	var m metrics
	var gauge gaugeLog
	m.publishBreakers(&gauge, gate)
	gate.SetLimits(nil)
	m.publishBreakers(&gauge, gate)
	assert.Equal(t, []float64{1, 0}, gauge.values)
}
