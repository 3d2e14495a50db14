package timetext

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// compact matches a date with no separators: 8, 12, 14 or 17 digits, and perhaps a zone.
var compact = regexp.MustCompile(`^(\d{8})(?:T?(\d\d)(\d\d)(?:(\d\d)(?:(\d{3})|\.(\d+))?)?(Z|[+-]\d\d:?\d\d)?)?$`)

// ParseItem reads the time of an item. It reads what [Parse] does, and also dates in words, with a zone's name or
// with no separators. If layout is a Go layout, it is tried before any guess. A time that names no zone is in zone.
//
// A placeholder such as 0 or the year 9999 is unreadable. The result never depends on the machine's own zone.
func ParseItem(text, layout string, zone *time.Location) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return plausible(t, true)
	}
	if t, ok := plausible(parseLayout(text, layout, zone)); ok {
		return t, true
	}
	if t, ok := plausible(parseCompact(text, zone)); ok {
		return t, true
	}
	if epoch.MatchString(text) {
		t, ok := parseEpoch(text)
		return plausible(t, ok && t.Year() >= 1980 && !isTicks(text)) // A smaller number is a count, or a date in an unknown layout.
	}
	if t, ok := Parse(text, zone); ok {
		return plausible(t, true)
	}
	return plausible(parseWritten(text, zone))
}

// isTicks reports whether a number has 18 digits, as .NET's ticks do. As nanoseconds, they would fall around 1990.
func isTicks(text string) bool {
	number, _ := strconv.ParseFloat(text, 64)
	return number >= 1e17 && number < 1e18
}

// plausible refuses what systems write for "never": the ends of their range, and time 0 of 1900, 1904 or 1970.
// Seconds that were taken for milliseconds fall in 1970 too.
func plausible(t time.Time, ok bool) (time.Time, bool) {
	const day = 24 * 60 * 60
	t = t.UTC()
	if year := t.Year(); !ok || year < 1905 || year >= 2200 || t.Unix() >= -day && year <= 1970 {
		return time.Time{}, false
	}
	return t, true
}

func parseLayout(text, layout string, zone *time.Location) (time.Time, bool) {
	if !strings.Contains(layout, "06") {
		return time.Time{}, false
	}
	t, err := time.ParseInLocation(layout, text, zone)
	if err == nil && strings.Contains(layout, "MST") && !strings.Contains(layout, "07") {
		name, _ := t.Zone() // Go would treat a zone name that it does not know as UTC.
		return inNamedZone(t, name, zone)
	}
	return t, err == nil
}

func parseCompact(text string, zone *time.Location) (time.Time, bool) {
	m := compact.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	clock := (m[2] + m[3] + m[4] + "000000")[:6]
	wall, err := time.Parse("20060102150405", m[1]+clock+"."+m[5]+m[6]+"0")
	if err != nil {
		return time.Time{}, false
	}
	if m[7] == "" || m[7] == "Z" {
		return inNamedZone(wall, m[7], zone)
	}
	return atOffset(wall, m[7])
}
