package engine

import (
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnIdleEngineWarnsOfEachFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var warned []time.Duration
		m := &diskMonitor{dir: "state", warn: func(message string) {
			assert.Regexp(t, "disk .* state is full.*no space left", message)
			warned = append(warned, time.Since(start))
		}}
		stop := m.start(func() error {
			if at := time.Since(start).Seconds(); at > 5 && at < 69 || at > 75 {
				return syscall.ENOSPC
			}
			return nil
		})
		time.Sleep(90 * time.Second)
		require.NoError(t, stop())
		assert.Equal(t, []time.Duration{6 * time.Second, 66 * time.Second, 76 * time.Second}, warned)
	})
}
