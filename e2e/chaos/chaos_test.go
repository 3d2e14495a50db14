package main

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// The rig starts its own executable as the server.
func TestMain(m *testing.M) {
	if isServer() {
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
