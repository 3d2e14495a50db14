package main

import (
	"encoding/xml"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func measured(name, loop string, cpu float64) row {
	return row{
		Case: name, Loop: loop, Endpoints: mainFleet, Seconds: 600, Polls: 594_000, Share: 0.99, cost: cost{WorkerMS: cpu / 2, ServerMS: cpu / 2},
		MemoryMB: slices.Repeat([]float64{200}, memorySamples), Delay: &delay{Median: 0.5, P99: 1.2},
	}
}

func TestOnlyALoopThatCannotHoldIsSkipped(t *testing.T) {
	small := rows{measured(caseSmall, loopTimer, 20), measured(caseSmall, loopLocal, 8), measured(caseSmall, loopRetry, 2)}
	assert.Contains(t, small.outOfReach(loopLocal, 2), "8.0 of the 2 cores")
	assert.Empty(t, small.outOfReach(loopLocal, 16))
	assert.Empty(t, small.outOfReach(loopRetry, 2))
	assert.Empty(t, small.outOfReach(loopTimer, 2), "a target names it")
}

func TestTheEndOfAShiftIsSharedAmongItsPolls(t *testing.T) {
	ours := measured(caseSlow, loopPollkeeper, 1)
	ours.End = &cost{WorkerMS: 72, ServerMS: 648, Actions: 7.2, Bytes: 10_000}
	report := rows{ours, measured(caseSlow, loopRetry, 12)}.markdown()
	assert.Contains(t, report, "| 2.00 (0.60 + 1.40) | 0 | 10.0 | 7.3 |", "720 polls a shift, and 730 shifts a year")
	assert.Contains(t, report, "takes 6.0 times the CPU")
	assert.InDelta(t, 3000, pollsOfAShift(time.Second), 0)
}

func TestRecoveryKeepsTheTimesOfTheFirstAndLastRun(t *testing.T) {
	var r recovery
	for second, polls := range [][]int{{5, 7, 2}, {5, 7, 2}, {6, 7, 2}, {9, 7, 2}, {9, 8, 2}, {9, 9, 2}} {
		r.note([]int{5, 7, 2}, polls, time.Duration(second)*time.Second)
	}
	assert.Equal(t, recovery{Runs: 2, First: 2, Last: 4}, r)
}

func TestShiftsAreReadFromMetrics(t *testing.T) {
	for page, want := range map[string]int{
		"go_goroutines 9\n": 0,
		"# TYPE pollkeeper_shifts_running gauge\npollkeeper_shifts_running{queue=\"a b\"} 10000\n": 10000,
	} {
		got, err := shiftsIn(strings.NewReader(page))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestEachCaseHasAValidSpecAtItsInterval(t *testing.T) {
	for name, s := range shapes {
		written := s.specOf(job{URL: "http://127.0.0.1/jobs/0", Every: s.every})
		require.NoError(t, written.Validate(), name)
		if watch, ok := written.(spec.Watch); ok {
			poll := watch.WithDefaults().Poll
			assert.Equal(t, s.every, poll.Every.Std(), name)
		}
	}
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
