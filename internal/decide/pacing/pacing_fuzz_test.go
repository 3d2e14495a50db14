package pacing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzRead(f *testing.F) {
	f.Add("120", "1767614400", "0", "Mon, 05 Jan 2026 11:00:00 GMT")
	f.Add("Mon, 05 Jan 2026 13:00:00 GMT", "1e999, 5", "0, 1", "0001-01-01T00:00:00Z")
	now := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, retryAfter, reset, remaining, date string) {
		headers := map[string]string{"retry-after": retryAfter, "date": date}
		alone := Read(429, headers, now)
		headers["x-ratelimit-reset"], headers["x-ratelimit-remaining"] = reset, remaining
		headers["ratelimit"] = "a;r=" + remaining + ";t=" + reset
		pause := Read(429, headers, now)
		require.GreaterOrEqual(t, alone.For, time.Duration(0))
		require.GreaterOrEqual(t, pause.For, alone.For, "another header can only lengthen a pause")
		require.LessOrEqual(t, pause.For, maxPause)
		require.True(t, pause.For == 0 || pause.Source != "")
	})
}
