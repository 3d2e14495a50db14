package pacing

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const (
	// maxPause leaves room to add a pause to a time or a gap without overflow.
	maxPause = 100 * 365 * 24 * time.Hour

	// Vendors use the same header for a delay and for an epoch time, so only the size of the number tells them apart.
	minEpochSeconds = 1e9
	minEpochMillis  = 1e12
)

// numbers returns the non-negative decimal numbers in a comma-separated list.
func numbers(header string) []float64 {
	var found []float64
	for part := range strings.SplitSeq(header, ",") {
		part = strings.TrimSpace(part)
		if part == "" || strings.Trim(part, "0123456789.eE+") != "" {
			continue
		}
		if n, err := strconv.ParseFloat(part, 64); (err == nil || errors.Is(err, strconv.ErrRange)) && n >= 0 {
			found = append(found, n)
		}
	}
	return found
}

// dates returns the dates in a comma-separated list. The layouts leave out the
// weekday, since its comma makes it a list entry of its own.
func dates(header string) []time.Time {
	var found []time.Time
	for part := range strings.SplitSeq(header, ",") {
		if !strings.Contains(part, ":") {
			continue
		}
		for _, layout := range [...]string{
			"2 Jan 2006 15:04:05 GMT", "2 Jan 2006 15:04:05 UTC", "2 Jan 2006 15:04:05 -0700",
			"02-Jan-06 15:04:05 GMT", time.ANSIC, time.RFC3339,
		} {
			if at, err := time.Parse(layout, strings.TrimSpace(part)); err == nil {
				found = append(found, at)
				break
			}
		}
	}
	return found
}

// resets returns the wait until each reset that a header lists.
func resets(header string, now time.Time) []time.Duration {
	var waits []time.Duration
	for _, n := range numbers(header) {
		switch {
		case n >= minEpochMillis:
			waits = append(waits, duration(n-float64(now.UnixMilli()), time.Millisecond))
		case n >= minEpochSeconds:
			waits = append(waits, duration(n*1000-float64(now.UnixMilli()), time.Millisecond))
		default:
			waits = append(waits, duration(n, time.Second))
		}
	}
	for _, at := range dates(header) {
		waits = append(waits, until(at, now))
	}
	return waits
}

func duration(n float64, unit time.Duration) time.Duration {
	return time.Duration(min(max(n*float64(unit)+0.5, 0), float64(maxPause)))
}

func until(at, now time.Time) time.Duration {
	return min(max(at.Sub(now), 0), maxPause)
}
