package main

import (
	"encoding/xml"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func measured(name, loop string, cpu float64) row {
	return row{
		Case: name, Loop: loop, Endpoints: mainFleet, Seconds: 600, Polls: 594_000, Share: 0.99, WorkerMS: cpu / 2, ServerMS: cpu / 2,
		Events: 10, MemoryMB: slices.Repeat([]float64{200}, memorySamples), Delay: &delay{Median: 0.5, P99: 1.2},
	}
}

func TestOnlyALoopThatCannotHoldIsSkipped(t *testing.T) {
	small := rows{measured(caseSmall, loopTimer, 20), measured(caseSmall, loopLocal, 8), measured(caseSmall, loopRetry, 2)}
	assert.Contains(t, small.outOfReach(loopLocal, 2), "8.0 of the 2 cores")
	assert.Empty(t, small.outOfReach(loopLocal, 16))
	assert.Empty(t, small.outOfReach(loopRetry, 2))
	assert.Empty(t, small.outOfReach(loopTimer, 2), "a target names it")
}

func TestSavedResultsGiveTheSameReport(t *testing.T) {
	results := rows{measured(caseMain, loopPollkeeper, 1), {Case: caseMain, Loop: loopLocal, Skipped: "not run: too slow"}}
	path := filepath.Join(t.TempDir(), "fleet.json")
	require.NoError(t, results.save(path))
	loaded, err := load(path)
	require.NoError(t, err)
	assert.Equal(t, results.markdown(), loaded.markdown())
	assert.Contains(t, loaded.markdown(), "not run: too slow")

	var chart struct {
		Text []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(loaded.chart()), &chart))
	assert.Contains(t, chart.Text, "1.00 ms, 99% of polls held")
}
