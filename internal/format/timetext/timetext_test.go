package timetext_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	paris, err := timetext.Zone("Europe/Paris")
	require.NoError(t, err)
	for offset, texts := range map[time.Duration][]string{
		0: {
			"2026-01-05T12:00:00Z", " 2026-01-05t12:00:00z\n", "2026-01-05T14:00:00+02:00", "2026-01-05T14:00:00+0200",
			"2026-01-05 14:00:00+02", "2026-01-05 07:00:00 -0500", "2026-01-05 12:00:00 UTC", "2026-01-05T12:00Z",
			"2026-01-05 13:00:00", "20260105T120000Z", "Mon, 05 Jan 2026 12:00:00 GMT", "Mon, 5 Jan 2026 13:00:00 +0100",
			"1767614400", "1767614400000", "1767614400000000", "1767614400000000000", "1.7676144e9",
		},
		250 * time.Millisecond: {"2026-01-05T12:00:00.25Z", "2026-01-05 13:00:00.250", "1767614400.25", "1767614400250"},
		-13 * time.Hour:        {"2026-01-05"},
	} {
		for _, text := range texts {
			got, ok := timetext.Parse(text, paris)
			assert.True(t, ok, text)
			assert.Equal(t, noon.Add(offset), got, text)
		}
	}
	for _, text := range []string{"", "soon", "-5", "1e99", "2026-13-01", "05/01/2026", "Mon, 05 Jan 2026 12:00:00 CST"} {
		_, ok := timetext.Parse(text, paris)
		assert.False(t, ok, text)
	}
}

func TestFormatRoundsDown(t *testing.T) {
	for format, want := range map[string]string{
		"rfc3339": "2026-01-05T12:00:00Z", "unix": "1767614400", "unix_ms": "1767614400999", "2006/01/02 15:04": "2026/01/05 12:00",
	} {
		assert.True(t, timetext.IsFormat(format), format)
		assert.Equal(t, want, timetext.Format(noon.Add(time.Second-1), format))
	}
	assert.Equal(t, "0", timetext.Format(time.Unix(-300, 0), "unix"))
	assert.False(t, timetext.IsFormat("YYYY-MM-DD"))
}

func TestZoneRefusesWhatWorkersWouldReadDifferently(t *testing.T) {
	for _, name := range []string{"Local", "Mars/Olympus"} {
		_, err := timetext.Zone(name)
		assert.ErrorContains(t, err, "not an IANA zone")
	}
}
