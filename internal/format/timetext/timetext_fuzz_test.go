package timetext_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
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

func FuzzParseItem(f *testing.F) {
	for _, seed := range []string{"Tue, 10 Jun 2025 9:00:00 PM PDT", "Tue Jun 10 09:00:00 GMT+2 2025", "20250610090000123", "202506100900+02:00", "1.7e9"} {
		f.Add(seed, "01/02/2006 15:04 MST")
	}
	f.Fuzz(func(t *testing.T, text, layout string) {
		at, ok := timetext.ParseItem(text, layout, time.UTC)
		require.Equal(t, ok, !at.IsZero())
		again, _ := timetext.ParseItem(at.Format(time.RFC3339Nano), layout, time.UTC)
		require.Equal(t, at, again, "a feed's times are read, written and read again")
	})
}
