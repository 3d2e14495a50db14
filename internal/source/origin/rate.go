package origin

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Rate is a number of requests in a period.
type Rate struct {
	Count float64
	Per   time.Duration
	text  string
}

var rateText = regexp.MustCompile(`^\s*(\d{1,9}(?:\.\d{1,6})?)\s*/\s*(\d*)([a-z]+)\s*$`)

// ParseRate reads text such as 10/s, 100/m, 5000/h or 300/5m.
func ParseRate(text string) (Rate, error) {
	if parts := rateText.FindStringSubmatch(text); parts != nil {
		period := parts[2] + parts[3]
		if parts[2] == "" {
			period = "1" + period
		}
		var per spec.Duration
		count, _ := strconv.ParseFloat(parts[1], 64) // The pattern admits only numbers.
		if err := per.UnmarshalText([]byte(period)); err == nil && count > 0 && per > 0 {
			return Rate{Count: count, Per: per.Std(), text: parts[1] + "/" + parts[2] + parts[3]}, nil
		}
	}
	return Rate{}, errors.New("must be a number above 0 and a period, such as 10/s, 100/m, 5000/h or 300/5m")
}

func (r Rate) String() string { return r.text }

func (r Rate) perSecond() float64 { return r.Count / r.Per.Seconds() }

// queue spreads an origin's requests over time, first come, first served. Requests that sleep until
// their reservation wake late and in bunches, so a second bucket spaces them again as they are sent.
type queue struct {
	Reservations bucket `json:"reservations,omitzero"`
	Sends        bucket `json:"sends,omitzero"`
}

// reserve takes the place at the back of the queue, unless that is more than timeLeft away.
func (q *queue) reserve(l Limits, timeLeft time.Duration, now time.Time) (wait time.Duration, reserved bool) {
	wait = max(q.Reservations.nextIn(l, now), q.Sends.nextIn(l, now))
	if wait > timeLeft {
		return wait, false
	}
	q.Reservations.take(l, now)
	return wait, true
}

// bucket is a token bucket as plain data, which a store can keep. The zero value is full.
type bucket struct {
	Taken float64   `json:"taken"` // These are the tokens that had not yet come back At that time.
	At    time.Time `json:"at"`
}

func (b *bucket) takenAt(l Limits, now time.Time) float64 {
	return max(b.Taken-max(now.Sub(b.At), 0).Seconds()*l.Rate.perSecond(), 0)
}

func (b *bucket) nextIn(l Limits, now time.Time) time.Duration {
	const century = 100 * 365 * 24 * time.Hour // This cap keeps the conversion from overflowing.
	seconds := max(b.takenAt(l, now)+1-float64(max(l.Burst, 1)), 0) / l.Rate.perSecond()
	return time.Duration(min(seconds, century.Seconds()) * float64(time.Second))
}

func (b *bucket) take(l Limits, now time.Time) { b.Taken, b.At = b.takenAt(l, now)+1, now }

// takeWithin takes the next token and returns how long to wait for it, unless that would be more than maxWait.
func (b *bucket) takeWithin(l Limits, maxWait time.Duration, now time.Time) (wait time.Duration, taken bool) {
	if wait = b.nextIn(l, now); wait > maxWait {
		return 0, false
	}
	b.take(l, now)
	return wait, true
}
