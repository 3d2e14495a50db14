package origin

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/time/rate"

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
		count, _ := strconv.ParseFloat(parts[1], 64) // the pattern admits only numbers
		if err := per.UnmarshalText([]byte(period)); err == nil && count > 0 && per > 0 {
			return Rate{Count: count, Per: per.Std(), text: parts[1] + "/" + parts[2] + parts[3]}, nil
		}
	}
	return Rate{}, errors.New("must be a number above 0 and a period, such as 10/s, 100/m, 5000/h or 300/5m")
}

func (r Rate) String() string { return r.text }

// queue gives out turns first come, first served. Those who sleep until their turn wake late and in
// bunches, so a second limiter spaces what really goes out.
type queue struct {
	rate        Rate
	turns, wire *rate.Limiter
}

func newQueue(r Rate, burst int) *queue {
	limit := rate.Limit(r.Count / r.Per.Seconds())
	return &queue{rate: r, turns: rate.NewLimiter(limit, burst), wire: rate.NewLimiter(limit, burst)}
}

// turn takes the request's place in the queue, if that comes soon.
func (q *queue) turn(r Claim, now time.Time) (wait time.Duration, soon bool) {
	if r.Reserved {
		return 0, true
	}
	return takeWithin(q.turns, maxQueueWait, now)
}

// slot takes the request's place on the wire, if that comes soon.
func (q *queue) slot(_ Claim, now time.Time) (wait time.Duration, soon bool) {
	return takeWithin(q.wire, maxWireWait, now)
}

// ticket takes the turn at the back of the queue, unless it would come too late to be used.
func (q *queue) ticket(r Claim, now time.Time) (wait time.Duration, taken bool) {
	wait = max(nextIn(q.turns, now), nextIn(q.wire, now))
	if !r.Deadline.IsZero() && now.Add(wait).After(r.Deadline) {
		return wait, false
	}
	q.turns.ReserveN(now, 1)
	return wait, true
}

func takeWithin(l *rate.Limiter, limit time.Duration, now time.Time) (time.Duration, bool) {
	if nextIn(l, now) > limit {
		return 0, false
	}
	return l.ReserveN(now, 1).DelayFrom(now), true
}

func nextIn(l *rate.Limiter, now time.Time) time.Duration {
	const century = 100 * 365 * 24 * time.Hour // keeps the conversion from overflowing
	seconds := max(1-l.TokensAt(now), 0) / float64(l.Limit())
	return time.Duration(min(seconds, century.Seconds()) * float64(time.Second))
}
