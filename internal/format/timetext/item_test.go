package timetext_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
)

// readItem returns a time in RFC 3339, or "" if it is unreadable.
func readItem(t *testing.T, text, layout, zoneName string) string {
	zone, err := timetext.Zone(zoneName)
	require.NoError(t, err)
	at, ok := timetext.ParseItem(text, layout, zone)
	if !ok {
		assert.Zero(t, at, text)
		return ""
	}
	return at.Format(time.RFC3339Nano)
}

func TestParseItem(t *testing.T) {
	cases := map[string][]string{
		"2025-06-10T16:00:00Z": {
			"2025-06-10T18:00:00+02:00", "2025-06-10 16:00:00 UTC", "2025-06-10 09:00:00 PDT", "2025-06-10T09:00:00PDT",
			"Tue, 10 Jun 2025 09:00:00 PDT", "Tue, 10 Jun 2025 08:00:00 PST", "Tue, 10 Jun 2025 10:00:00 MDT", "Tue, 10 Jun 2025 09:00:00 MST",
			"Tue, 10 Jun 2025 11:00:00 CDT", "Tue, 10 Jun 2025 10:00:00 CST", "Tue, 10 Jun 2025 12:00:00 EDT", "Tue, 10 Jun 2025 11:00:00 EST",
			"Tue, 10 Jun 2025 16:00:00 UT", "Tue, 10 Jun 2025 16:00 Z", "Tue, 10 Jun 2025 18:00:00 CEST", "10 Jun 25 09:00 pdt",
			"Tuesday, June 10, 2025 at 9:00 AM PDT", "Tuesday, 10-Jun-25 16:00:00 GMT", "Tue Jun 10 09:00:00 PDT 2025", "Tue Jun 10 16:00:00 2025",
			"Tue, 10 Jun 2025 18:00:00 GMT+2", "Tue, 10 Jun 2025 18:00:00 +02", "Tue, 10 Jun 2025 21:30:00 UTC+05:30", "Tue, 10 Jun 2025 21:30:00 +0530 IST",
			"Tue Jun 10 2025 09:00:00 GMT-0700 (Pacific Daylight Time)", "Tue,\n 10  Jun 2025 4:00:00 PM GMT", "10.06.2025 16:00", "2025/06/10 16:00",
			"202506101600", "20250610160000", "20250610160000000", "20250610160000.0Z", "20250610180000+0200", "20250610T160000",
			"1749571200", "1749571200000", "1749571200000000", "1749571200000000000", "1.7495712e9",
		},
		"2025-06-10T16:00:00.25Z": {"20250610160000250", "20250610160000.25", "1749571200.25", "10 Jun 2025 09:00:00.25 PDT"},
		"2025-06-13T00:00:00Z":    {"20250613", "2025-06-13", "June 13, 2025", "13/06/2025", "6/13/2025"},
		"1999-01-01T00:00:00Z":    {"915148800", "915148800000", "19990101"},
		"2099-01-01T00:00:00Z":    {"2099-01-01", "2099-01-01T00:00:00Z", "20990101", "4070908800"},
		"1969-07-20T20:17:00Z":    {"Sun, 20 Jul 1969 20:17:00 GMT"},
		"": {
			"", "soon", "05/01/2026", "31 Jun 2025", "10 Jun 2025 25:00 GMT", "10 Jun 2025 09:00 +9900",
			"Tue, 10 Jun 2025 09:00:00 IST", "Tue, 10 Jun 2025 09:00:00 BST", "Tue, 10 Jun 2025 09:00:00 XYZT", "Tue, 10 Jun 2025 09:00:00 A",
			"Tue, 10 Jun 2025 09:00:00 AMT", "Tue, 10 Jun 2025 09:00:00 (IST)", "2025-06-10 09:00:00 IST",
			"0", "1", "-1", "2025", "86400", "9999999999", "253402300799", "9223372036854775807", "20251301", "202513100900", "99991231", "00010101000000",
			"638851428000000000", "6.38851428e17", "1904-01-01T00:00:00Z", "1904-01-01T00:00:00+09:00",
			"0001-01-01T00:00:00Z", "1753-01-01", "1900-01-01", "1969-12-31T23:59:59Z", "Thu, 01 Jan 1970 00:00:00 GMT", "1970-01-21T05:59:31Z", "9999-12-31T23:59:59Z",
		},
	}
	local := time.Local
	t.Cleanup(func() { time.Local = local })
	for _, machine := range []string{"UTC", "America/Los_Angeles", "Asia/Kolkata", "Asia/Shanghai"} {
		var err error
		time.Local, err = timetext.Zone(machine)
		require.NoError(t, err)
		for want, texts := range cases {
			for _, text := range texts {
				assert.Equal(t, want, readItem(t, text, "rfc3339", "UTC"), "%q on a machine in %s", text, machine)
			}
		}
	}
}

func TestParseItemPrefersWhatTheSpecSays(t *testing.T) {
	for _, c := range []struct{ text, layout, zone, want string }{
		{"2025061009", "2006010215", "UTC", "2025-06-10T09:00:00Z"},
		{"20251006", "20060201", "UTC", "2025-06-10T00:00:00Z"},
		{"2025-10-06", "2006-02-01", "UTC", "2025-06-10T00:00:00Z"},
		{"06/10/2025", "01/02/2006", "Europe/Paris", "2025-06-09T22:00:00Z"},
		{"1712011200", "2006010215", "UTC", "2024-04-01T22:40:00Z"},
		{"2025-06-10T09:00:00Z", "2006-01-02T15:04:05Z", "Europe/Paris", "2025-06-10T09:00:00Z"},
		{"06/10/2025 09:00 PDT", "01/02/2006 15:04 MST", "UTC", "2025-06-10T16:00:00Z"},
		{"06/10/2025 09:00 IST", "01/02/2006 15:04 MST", "UTC", ""},
		{"01/01/0001", "01/02/2006", "UTC", ""},
		{"20250610090000", "unix", "Europe/Paris", "2025-06-10T07:00:00Z"},
		{"10 Jun 2025 09:00 IST", "rfc3339", "Asia/Kolkata", "2025-06-10T03:30:00Z"},
		{"10 Jun 2025 09:00 CST", "rfc3339", "Asia/Shanghai", "2025-06-10T01:00:00Z"},
	} {
		assert.Equal(t, c.want, readItem(t, c.text, c.layout, c.zone), "%+v", c)
	}
}

func TestParseKeepsEveryStartThatASpecMayHold(t *testing.T) {
	for text, want := range map[string]time.Time{
		"0": time.Unix(0, 0), "1970-01-01T00:00:00Z": time.Unix(0, 0), "20250610": time.Unix(20250610, 0), "0001-01-01": {},
	} {
		got, ok := timetext.Parse(text, time.UTC)
		assert.True(t, ok, text)
		assert.Equal(t, want.UTC(), got, text)
	}
}
