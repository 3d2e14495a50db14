package pacing

import (
	"cmp"
	"regexp"
	"strings"
)

// quota has the header values for one rate limit: how much is left, and when it resets. Each may list several values.
type quota struct{ source, remaining, reset string }

func quotasOf(headers map[string]string) []quota {
	quotas := []quota{
		{"X-RateLimit-Reset", headers["x-ratelimit-remaining"], headers["x-ratelimit-reset"]},
		{"RateLimit-Reset", headers["ratelimit-remaining"], headers["ratelimit-reset"]},
		{"RateLimit-User-Reset", headers["ratelimit-user-remaining"], headers["ratelimit-user-reset"]},
		{"X-Rate-Limit-Reset", headers["x-rate-limit-remaining"], headers["x-rate-limit-reset"]},
	}
	for _, p := range policies(headers["ratelimit"]) {
		quotas = append(quotas, quota{"RateLimit", cmp.Or(p["remaining"], p["r"], p["a"]), cmp.Or(p["reset"], p["t"], p["w"])})
	}
	return quotas
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// policies returns the parameters of each policy in a RateLimit header. Servers use the forms of
// several IETF drafts:
//
//	limit=100, remaining=0, reset=60
//	"minute";r=0;t=60, "day";r=900;t=4000
//	minute;a=0;w=60
func policies(header string) []map[string]string {
	var found []map[string]string
	for member := range strings.SplitSeq(quoted.ReplaceAllString(header, `""`), ",") {
		first, _, _ := strings.Cut(member, ";")
		key, _, keyed := strings.Cut(strings.TrimSpace(first), "=")
		// A name begins a new policy. The first form has no names, so there a repeated key begins one.
		if len(found) == 0 || !keyed || found[len(found)-1][key] != "" {
			found = append(found, map[string]string{})
		}
		for parameter := range strings.SplitSeq(member, ";") {
			if key, value, ok := strings.Cut(strings.TrimSpace(parameter), "="); ok {
				found[len(found)-1][key] = value
			}
		}
	}
	return found
}
