package spec

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that is written as text: 500ms, 1h30m, 7d.
type Duration time.Duration

const (
	day         = 24 * time.Hour
	maxDuration = 36500 * day
)

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)

// Std returns d as a time.Duration.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String formats d without the units that are zero: 1h, not 1h0m0s.
func (d Duration) String() string {
	days, rest := "", d.Std()
	if rest >= 2*day {
		days, rest = fmt.Sprintf("%dd", rest/day), rest%day
		if rest == 0 {
			return days
		}
	}
	return days + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(rest.String())
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It accepts durations from 0 to 100 years.
func (d *Duration) UnmarshalText(text []byte) error {
	days, rest := 0.0, strings.TrimSpace(string(text))
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.ParseFloat(match[1], 64) // too many digits give +Inf, which is refused below
		rest = "0s" + match[2]
	}
	parsed, err := time.ParseDuration(rest)
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 500ms, 30s, 1h30m or 7d", text)
	}
	if total := days*float64(day) + float64(parsed); total < 0 || total > float64(maxDuration) {
		return fmt.Errorf("%q is not between 0 and 100 years", text)
	}
	*d = Duration(time.Duration(days*float64(day)) + parsed)
	return nil
}
