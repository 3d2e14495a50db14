package timetext_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/timetext"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2026-01-05T12:00:00.5+01:00", "2026-01-05 12:00:00 UTC", "1767614400123", "1.7e9", "Mon, 5 Jan 2026 12:00:00 GMT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, ok := timetext.Parse(text, time.UTC)
		if !ok || at.Year() < 0 || at.Year() > 9999 { // an offset can leave the years that RFC 3339 writes
			return
		}
		again, ok := timetext.Parse(timetext.Format(at, "rfc3339"), time.UTC)
		require.True(t, ok)
		require.Equal(t, at.Unix(), again.Unix(), "since is the watermark, rounded down")
	})
}
