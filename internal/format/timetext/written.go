package timetext

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

var (
	// filler matches what says nothing about the time: a weekday, "at" and punctuation.
	filler = regexp.MustCompile(`\b(?:MON|TUES?|WED(?:NES)?|THU(?:RS?)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b|\bAT\b|,| - `)
	// dateAndClock splits a time that has a clock. C and Ruby put the year after the clock, or after the zone.
	dateAndClock = regexp.MustCompile(`^(?P<date>.+?)[T ](?P<clock>\d\d?:\d\d?(?::\d\d?(?:\.\d+)?)?(?: ?[AP]M\b)?)(?P<year> \d{4})?` +
		` ?(?P<name>[A-Z]*) ?(?:(?P<offset>[+-]\d\d?(?::?\d\d)?)(?: [A-Z]+| \([A-Z ]+\))?)?(?P<lastYear> \d{4})?$`)

	clockLayouts = []string{"15:4:5", "15:4", "3:4:5PM", "3:4PM"}
	dateLayouts  = []string{
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 January 2", "2 Jan 06", "2-Jan-2006", "2-Jan-06",
		"2006-1-2", "2006/1/2", "2.1.2006", "2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006",
	}
)

// parseWritten reads the dates of mail and feeds (RFC 822), and the many ways in which they are misspelt.
func parseWritten(text string, zone *time.Location) (time.Time, bool) {
	text = strings.Join(strings.Fields(filler.ReplaceAllString(strings.ToUpper(text), " ")), " ")
	m := dateAndClock.FindStringSubmatch(text)
	if m == nil {
		day, ok := parseUnambiguous(text, dateLayouts)
		return onClockOf(zone, day), ok
	}
	part := func(name string) string { return m[dateAndClock.SubexpIndex(name)] }
	day, dayOK := parseUnambiguous(part("date")+cmp.Or(part("year"), part("lastYear")), dateLayouts)
	clock, clockOK := parseUnambiguous(strings.ReplaceAll(part("clock"), " ", ""), clockLayouts)
	if !dayOK || !clockOK {
		return time.Time{}, false
	}
	wall := time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), time.UTC)
	if offset := part("offset"); offset != "" {
		return atOffset(wall, offset)
	}
	return inNamedZone(wall, part("name"), zone)
}

// parseUnambiguous fails if two layouts read text differently, as they do 01/02/2026.
func parseUnambiguous(text string, layouts []string) (found time.Time, ok bool) {
	for _, layout := range layouts {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if ok && !t.Equal(found) {
			return time.Time{}, false
		}
		found, ok = t, true
	}
	return found, ok
}
