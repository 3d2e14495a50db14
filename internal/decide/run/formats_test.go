package run_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestRowsAndCompressionDescribeAWaitsResult(t *testing.T) {
	poller := run.New(spec.Wait{
		Endpoint: spec.Endpoint{URL: "https://api.test/job", Format: spec.FormatCSV, Separator: ";", Compression: spec.CompressionGzip},
		State:    ".status", Success: []string{"done"}, Result: `"/out.gz"`,
	})
	now := time.Now()
	spend := &meter.Meter{StartedAt: now}
	exchange := func(body string) (gzipped bool, reply run.Reply) {
		poller.Next(spend, now)
		request, fault := poller.Request()
		require.Nil(t, fault)
		reply = poller.Read(source.Response{URL: request.URL, Status: 200, Body: []byte(body)}, now)
		poller.Step(spend, reply, now)
		return request.Gzip, reply
	}
	gzipped, reply := exchange(`{"status":"done"}`)
	assert.False(t, gzipped)
	assert.Equal(t, spec.ClassSuccess, reply.Reading.Class)
	gzipped, reply = exchange("a;b\n1;2\n")
	assert.True(t, gzipped)
	assert.JSONEq(t, `[{"a":"1","b":"2"}]`, string(reply.Reading.Output))
}
