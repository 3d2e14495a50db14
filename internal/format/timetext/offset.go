package timetext

import (
	"strings"
	"time"
)

// zoneHours has the offsets of RFC 822's zones, and of common names that have only one meaning.
// IST, BST and the like have several, and RFC 822 gave the military letters the wrong sign.
var zoneHours = map[string]int{
	"UT": 0, "UTC": 0, "GMT": 0, "Z": 0,
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"AKST": -9, "AKDT": -8, "HST": -10,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MET": 1, "MEST": 2, "EET": 2, "EEST": 3,
	"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// onClockOf returns the time at which clocks in zone show the date and time of wall.
func onClockOf(zone *time.Location, wall time.Time) time.Time {
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
}

// inNamedZone reads wall in the zone that name abbreviates. It uses zone if name is empty or is zone's own at that time.
func inNamedZone(wall time.Time, name string, zone *time.Location) (time.Time, bool) {
	t := onClockOf(zone, wall)
	if own, _ := t.Zone(); name == "" || name == own {
		return t, true
	}
	hours, known := zoneHours[name]
	return onClockOf(time.FixedZone(name, hours*60*60), wall), known
}

// atOffset reads wall at an offset such as +2, -700 or +05:30.
func atOffset(wall time.Time, offset string) (time.Time, bool) {
	sign, digits := offset[:1], strings.ReplaceAll(offset[1:], ":", "")
	if len(digits)%2 == 1 {
		digits = "0" + digits
	}
	t, err := time.ParseInLocation("-0700", sign+(digits + "00")[:4], time.UTC)
	return onClockOf(t.Location(), wall), err == nil
}
