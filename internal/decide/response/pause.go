package response

import (
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/pacing"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

// GitHub asks for this much after a secondary rate limit that comes with no headers.
const unstatedLimitPause = time.Minute

// Pause returns the pause that the server asks for.
func Pause(r source.Response, now time.Time) pacing.Pause {
	pause := pacing.Read(r.Status, r.Headers, now)
	if !saysToWait(pause) && bodyNamesLimit(r) {
		return pacing.Pause{For: max(pause.For, unstatedLimitPause), Source: "a rate limit named in the body", Quota: true}
	}
	return pause
}

// bodyNamesLimit is stricter with a 429, because nearly every one mentions a rate limit, and most of those end in seconds.
func bodyNamesLimit(r source.Response) bool {
	return r.Status == 403 && pacing.NamesRateLimit(r.Body) || r.Status == 429 && pacing.NamesSecondaryLimit(r.Body)
}

// saysToWait reports whether a pause means that we are throttled. X-Poll-Interval does not, as some APIs put it on every response.
func saysToWait(pause pacing.Pause) bool {
	return pause.Quota || pause.Source != "" && !strings.EqualFold(pause.Source, "X-Poll-Interval")
}
