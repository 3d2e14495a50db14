package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadMonitoringFlagsAreRefusedInJSON(t *testing.T) {
	for flag, complaint := range map[string]string{
		"--listen=9464":     "HOST:PORT",
		"--listen=:70000":   "HOST:PORT",
		"--log-level=loud":  "debug, info, warn or error",
		"--log-format=yaml": "text or json",
	} {
		var stdout, stderr bytes.Buffer
		code := Run(t.Context(), []string{"worker", "--log-format=json", flag}, Program{Stdout: &stdout, Stderr: &stderr})
		assert.Equal(t, exitUsage, code, flag)
		assert.Contains(t, stderr.String(), complaint)
		for line := range strings.Lines(stderr.String()) {
			assert.True(t, json.Valid([]byte(line)), line)
		}
	}
}
