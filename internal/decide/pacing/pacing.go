// Package pacing reads how long a server asks its clients to wait.
package pacing

import (
	"regexp"
	"slices"
	"time"
)

// Pause is a server's request to wait.
type Pause struct {
	// For is how long to wait. It is 0 if the time that the server named has already come.
	For time.Duration
	// Source names the header, for messages. It is empty if none asked for a wait.
	Source string
	// Quota is true when the wait is for a spent quota to reset.
	Quota bool
}

// Read returns the longest pause that a response asks for. Header names are in
// lower case, with repeats joined by commas. Unreadable values are ignored.
func Read(status int, headers map[string]string, now time.Time) Pause {
	longest := RetryAfter(headers, now)
	now = serverTime(headers, now)
	unexplained := status == 429 && longest.Source == ""

	for _, q := range quotasOf(headers) {
		all, remaining := resets(q.reset, now), numbers(q.remaining)
		for i, wait := range all {
			spent := slices.Contains(remaining, 0) || len(remaining) == 0 && unexplained
			if len(remaining) == len(all) {
				spent = remaining[i] == 0 // several quotas, listed in the same order
			}
			if spent {
				longest.extend(Pause{For: wait, Source: q.source, Quota: true})
			}
		}
	}
	longest.extendBy(headers["x-poll-interval"], time.Second, "X-Poll-Interval")
	return longest
}

// RetryAfter is like Read, but considers only Retry-After and its variants in milliseconds.
func RetryAfter(headers map[string]string, now time.Time) (longest Pause) {
	for _, at := range dates(headers["retry-after"]) {
		longest.extend(Pause{For: until(at, serverTime(headers, now)), Source: "Retry-After"})
	}
	longest.extendBy(headers["retry-after"], time.Second, "Retry-After")
	longest.extendBy(headers["retry-after-ms"], time.Millisecond, "retry-after-ms")
	longest.extendBy(headers["x-ms-retry-after-ms"], time.Millisecond, "x-ms-retry-after-ms")
	return longest
}

// serverTime prefers the response's Date, since the server's clock may differ from ours.
func serverTime(headers map[string]string, now time.Time) time.Time {
	if sent := dates(headers["date"]); len(sent) > 0 {
		return sent[0]
	}
	return now
}

func (p *Pause) extend(other Pause) {
	if p.Source == "" || other.For > p.For {
		*p = other
	}
}

func (p *Pause) extendBy(header string, unit time.Duration, source string) {
	for _, n := range numbers(header) {
		p.extend(Pause{For: duration(n, unit), Source: source})
	}
}

// maxSearchedBytes is how much of the start of a body is searched for words about a rate limit.
const maxSearchedBytes = 64 << 10

var (
	rateLimitWords = regexp.MustCompile(
		`(?i)(?:\b|_|user)rate[ _-]?limit|too[ _-]?many[ _-]?requests|abuse detection|\bthrottl(?:ed|ing)|request[ _-]?limit[ _-]?exceeded`)
	secondaryLimitWords = regexp.MustCompile(`(?i)secondary[ _-]?rate[ _-]?limit|abuse detection`)
)

// NamesRateLimit reports whether the start of a 403's body blames a rate limit.
func NamesRateLimit(body []byte) bool {
	return rateLimitWords.Match(body[:min(len(body), maxSearchedBytes)])
}

// NamesSecondaryLimit reports whether the start of a body blames a secondary rate limit, which older
// GitHub servers call abuse detection.
func NamesSecondaryLimit(body []byte) bool {
	return secondaryLimitWords.Match(body[:min(len(body), maxSearchedBytes)])
}
