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
		count, _ := strconv.ParseFloat(parts[1], 64) // The pattern admits only numbers.
		if err := per.UnmarshalText([]byte(period)); err == nil && count > 0 && per > 0 {
			return Rate{Count: count, Per: per.Std(), text: parts[1] + "/" + parts[2] + parts[3]}, nil
		}
	}
	return Rate{}, errors.New("must be a number above 0 and a period, such as 10/s, 100/m, 5000/h or 300/5m")
}

func (r Rate) String() string { return r.text }

// queue spreads an origin's requests over time, first come, first served. Requests that sleep until
// their reservation wake late and in bunches, so a second limiter spaces them again as they are sent.
type queue struct {
	rate                Rate
	reservations, sends *rate.Limiter
}

func newQueue(r Rate, burst int) *queue {
	limit := rate.Limit(r.Count / r.Per.Seconds())
	return &queue{rate: r, reservations: rate.NewLimiter(limit, burst), sends: rate.NewLimiter(limit, burst)}
}

// stage is one of a queue's limiters, and the longest that a request waits for it in the worker.
type stage struct {
	limiter *rate.Limiter
	maxWait time.Duration
}

// stages returns the limiters that a request has yet to wait for, in order.
func (q *queue) stages(r Claim) []stage {
	if r.Reserved {
		return []stage{{q.sends, maxSendWait}}
	}
	return []stage{{q.reservations, maxQueueWait}, {q.sends, maxSendWait}}
}

// reserve takes the place at the back of the queue, unless it would come after the request's deadline.
func (q *queue) reserve(r Claim, now time.Time) (wait time.Duration, reserved bool) {
	wait = max(nextIn(q.reservations, now), nextIn(q.sends, now))
	if !r.Deadline.IsZero() && now.Add(wait).After(r.Deadline) {
		return wait, false
	}
	q.reservations.ReserveN(now, 1)
	return wait, true
}

func nextIn(l *rate.Limiter, now time.Time) time.Duration {
	const century = 100 * 365 * 24 * time.Hour // This cap keeps the conversion from overflowing.
	seconds := max(1-l.TokensAt(now), 0) / float64(l.Limit())
	return time.Duration(min(seconds, century.Seconds()) * float64(time.Second))
}
