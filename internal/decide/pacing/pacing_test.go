package pacing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRead(t *testing.T) {
	type h = map[string]string
	const s, hourEarlier = time.Second, "Fri, 15 Jan 2027 07:00:00 GMT"
	now := time.Unix(1_800_000_000, 0) // 08:00:00 on that day
	for name, c := range map[string]struct {
		status  int
		headers h
		want    Pause
	}{
		"fraction":       {200, h{"retry-after": "1.5"}, Pause{1500 * time.Millisecond, "Retry-After", false}},
		"repeats":        {503, h{"retry-after": "2, Fri, 15 Jan 2027 08:00:09 GMT, 3"}, Pause{9 * s, "Retry-After", false}},
		"server's clock": {503, h{"retry-after": "Friday, 15-Jan-27 07:00:05 GMT", "date": hourEarlier}, Pause{5 * s, "Retry-After", false}},
		"past":           {503, h{"retry-after": hourEarlier}, Pause{0, "Retry-After", false}},
		"unreadable":     {503, h{"retry-after": "-5, NaN, Inf, soon, 0x10"}, Pause{}},
		"huge":           {503, h{"retry-after": "1e999"}, Pause{maxPause, "Retry-After", false}},
		"far date":       {503, h{"retry-after": "Fri, 31 Dec 9999 23:59:59 GMT"}, Pause{maxPause, "Retry-After", false}},
		"milliseconds":   {429, h{"retry-after": "1", "retry-after-ms": "2000", "x-ms-retry-after-ms": "3000"}, Pause{3 * s, "x-ms-retry-after-ms", false}},
		"poll interval":  {304, h{"x-poll-interval": "60"}, Pause{60 * s, "X-Poll-Interval", false}},
		"epoch":          {403, h{"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1799996407", "date": hourEarlier}, Pause{7 * s, "X-RateLimit-Reset", true}},
		"epoch ms":       {200, h{"x-rate-limit-remaining": "0", "x-rate-limit-reset": "1800000004000"}, Pause{4 * s, "X-Rate-Limit-Reset", true}},
		"quota left":     {429, h{"ratelimit-remaining": "3", "ratelimit-reset": "9"}, Pause{}},
		"other's count":  {200, h{"x-ratelimit-remaining": "0", "ratelimit-reset": "9"}, Pause{}},
		"bare reset":     {429, h{"ratelimit-reset": "9"}, Pause{9 * s, "RateLimit-Reset", true}},
		"explained 429":  {429, h{"ratelimit-reset": "9", "retry-after": "1"}, Pause{s, "Retry-After", false}},
		"two quotas":     {200, h{"ratelimit-remaining": "0, 50", "ratelimit-reset": "2, 3600"}, Pause{2 * s, "RateLimit-Reset", true}},

		"user's quota":        {429, h{"ratelimit-remaining": "80", "ratelimit-reset": "50", "ratelimit-user-remaining": "0", "ratelimit-user-reset": "42"}, Pause{42 * s, "RateLimit-User-Reset", true}},
		"user's quota left":   {200, h{"ratelimit-user-remaining": "1", "ratelimit-user-reset": "42"}, Pause{}},
		"policy":              {200, h{"ratelimit": `"default";r=0;t=60`}, Pause{60 * s, "RateLimit", true}},
		"policy, a and w":     {429, h{"ratelimit": `default;a=0;w=30;c=2`}, Pause{30 * s, "RateLimit", true}},
		"policy with quota":   {429, h{"ratelimit": `"default";r=5;t=60`}, Pause{}},
		"policy with no end":  {200, h{"ratelimit": `"a";r=0, "b";t=60`}, Pause{}},
		"policies":            {429, h{"ratelimit": `"day"; r=9; t=8000, "min"; t=20; soft; r=0; pk=:dD05OQ==:, "sec";r=0;t=1`}, Pause{20 * s, "RateLimit", true}},
		"policy's name":       {200, h{"ratelimit": `"a\";r=0;t=9,";r=1;t=5;note=";r=0;t=7;"`}, Pause{}},
		"unreadable policy":   {429, h{"ratelimit": `"a";r=0;t=-1, "b";r=0;t=soon, ;;=,`}, Pause{}},
		"dictionary":          {200, h{"ratelimit": "limit=100, remaining=0, reset=5"}, Pause{5 * s, "RateLimit", true}},
		"dictionaries":        {200, h{"ratelimit": "limit=9;w=60, remaining=0, reset=5, limit=99, remaining=1, reset=900"}, Pause{5 * s, "RateLimit", true}},
		"dictionary on a 429": {429, h{"ratelimit": "limit=100, reset=5"}, Pause{5 * s, "RateLimit", true}},
		"dictionary on a 200": {200, h{"ratelimit": "limit=100, reset=5"}, Pause{}},
	} {
		assert.Equal(t, c.want, Read(c.status, c.headers, now), name)
	}
}

func TestNamesRateLimit(t *testing.T) {
	for body, want := range map[string]bool{
		"You have exceeded a secondary rate limit": true,
		`{"reason":"userRateLimitExceeded"}`:       true,
		"API_RATE_LIMITED":                         true,
		"Too Many Requests":                        true,
		"Forbidden":                                false,
		"Corporate limited accounts may not":       false,
	} {
		assert.Equal(t, want, NamesRateLimit([]byte(body)), body)
	}
}
