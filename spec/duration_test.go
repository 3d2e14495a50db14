package spec_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestDurationReadsAndWrites(t *testing.T) {
	const day = 24 * time.Hour
	for _, tc := range []struct {
		text    string
		want    time.Duration
		written string
	}{
		{"0", 0, "0s"},
		{"500ms", 500 * time.Millisecond, "500ms"},
		{" 600s ", 10 * time.Minute, "10m"},
		{"1h30m", 90 * time.Minute, "1h30m"},
		{"1h5s", time.Hour + 5*time.Second, "1h0m5s"},
		{"1.5d", 36 * time.Hour, "36h"},
		{"7d", 7 * day, "7d"},
		{"2d12h", 60 * time.Hour, "2d12h"},
		{"36500d", 36500 * day, "36500d"},
	} {
		for _, text := range []string{tc.text, tc.written} {
			var got spec.Duration
			require.NoError(t, got.UnmarshalText([]byte(text)))
			assert.Equal(t, tc.want, got.Std(), text)
			assert.Equal(t, tc.written, got.String())
		}
	}
}

func TestDurationRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"is not a duration such as":      {"", "30", "5 min", "1w", "d", "1d5", "1d-1h", "1,5h", "9999999h"},
		"is not between 0 and 100 years": {"-1s", "36501d", "99999999999999999999d"},
	} {
		for _, text := range texts {
			assert.ErrorContains(t, new(spec.Duration).UnmarshalText([]byte(text)), want, text)
		}
	}
}
