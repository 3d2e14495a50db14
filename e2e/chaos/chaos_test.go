package main

import (
	"context"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	failurepb "go.temporal.io/api/failure/v1"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// The rig starts its own executable as the server and as a check.
func TestMain(m *testing.M) {
	if isServer() || isCheck() {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestPromisesHoldThroughAShortStorm(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("takes over a minute, and needs Unix signals")
	}
	require.NoError(t, run(t.Context(), options{seed: 1, short: true}, t.Output()))
}

func TestOnlyADeadlockOnWakingIsBlamedOnAFreeze(t *testing.T) {
	woke := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	freezes := []judge.Freeze{{From: woke.Add(-5 * time.Second), To: woke}}
	for _, row := range []struct {
		message string
		after   time.Duration
		excused bool
	}{
		{"[TMPRL1101] Potential deadlock detected", 50 * time.Millisecond, true},
		{"[TMPRL1101] Potential deadlock detected", 3 * time.Second, false},
		{"[TMPRL1101] Potential deadlock detected", -3 * time.Second, false},
		{"index out of range", 50 * time.Millisecond, false},
		{context.DeadlineExceeded.Error(), time.Hour, false},
	} {
		failure := &failurepb.Failure{Message: row.message, StackTrace: "main.go:1"}
		require.Equal(t, row.excused, cameOfAFreeze(failure, woke.Add(row.after), freezes), row)
	}
}
