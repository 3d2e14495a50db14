// Package timetext reads and writes times in the forms that APIs use.
package timetext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A static image has no zone files.

	"github.com/shopspring/decimal"
)

var (
	epoch = regexp.MustCompile(`^\d{1,19}(\.\d{1,18})?([eE]\+?\d{1,2})?$`)
	// Go accepts a fraction after the seconds of any layout.
	isoLayouts = []string{
		"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-01-02", "20060102T150405Z0700",
	}
	// Zone abbreviations other than GMT are ambiguous, and so unreadable.
	mailLayouts = []string{"Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 GMT", "Mon Jan 2 15:04:05 -0700 2006"}
	isoSpelling = strings.NewReplacer(" UTC", "Z", " +", "+", " -", "-", " Z", "Z", " ", "T")
)

// Parse reads RFC 3339 and its common spellings, an HTTP date, or epoch seconds, milliseconds,
// microseconds or nanoseconds. A time that names no zone is in zone.
//
// Workflows read a spec's start with it, so its result for a given text must never change. For items, use [ParseItem].
func Parse(text string, zone *time.Location) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.UTC(), true
	}
	if epoch.MatchString(text) {
		return parseEpoch(text)
	}
	iso := isoSpelling.Replace(strings.ToUpper(text))
	for _, layout := range isoLayouts {
		if t, err := time.ParseInLocation(layout, iso, zone); err == nil {
			return t.UTC(), true
		}
	}
	for _, layout := range mailLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// parseEpoch takes the largest unit that puts the time before the year 2262.
func parseEpoch(text string) (time.Time, bool) {
	number, err := decimal.NewFromString(text)
	for digits := int32(9); err == nil && digits >= 0; digits -= 3 {
		if nanos := number.Shift(digits).BigInt(); nanos.IsInt64() {
			return time.Unix(0, nanos.Int64()).UTC(), true
		}
	}
	return time.Time{}, false
}

// Format writes t as rfc3339, unix, unix_ms or in a Go layout, rounded down.
func Format(t time.Time, format string) string {
	switch format {
	case "unix":
		return strconv.FormatInt(max(t.Unix(), 0), 10)
	case "unix_ms":
		return strconv.FormatInt(max(t.UnixMilli(), 0), 10)
	case "rfc3339":
		format = time.RFC3339
	}
	return t.Format(format)
}

// IsFormat reports whether Format knows format by name, or it is a layout that has a year.
func IsFormat(format string) bool {
	return format == "rfc3339" || format == "unix" || format == "unix_ms" || strings.Contains(format, "06")
}

// Zone returns an IANA zone; "" is UTC. Local is refused, because workers differ in it.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return time.UTC, fmt.Errorf("%q is not an IANA zone such as Europe/Paris", name)
	}
	return zone, nil
}

// MinuteOfDay reads a wall-clock time such as 7:00, 23:30 or 24:00.
func MinuteOfDay(text string) (int, bool) {
	if text == "24:00" {
		return 0, true
	}
	t, err := time.Parse("15:04", text)
	return t.Hour()*60 + t.Minute(), err == nil
}

// Resolution returns the shortest step of time that a format shows, from a millisecond to a day.
func Resolution(format string) time.Duration {
	midnight := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, step := range []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour} {
		if Format(midnight.Add(step), format) != Format(midnight, format) {
			return step
		}
	}
	return 24 * time.Hour
}
