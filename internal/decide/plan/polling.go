package plan

import (
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Polling is what waits and watches share.
type Polling struct {
	URL         string              `json:"url,omitempty"` // left out if a check or a submit's reply takes its place
	Check       string              `json:"check,omitempty"`
	Args        spec.Args           `json:"args,omitzero"`
	Method      spec.Method         `json:"method,omitempty"` // left out unless the URL is http or https
	Body        string              `json:"body,omitempty"`
	Credential  string              `json:"credential,omitempty"`
	Format      spec.Format         `json:"format"`
	Separator   string              `json:"separator,omitempty"`
	Compression spec.Compression    `json:"compression,omitempty"`
	Interval    Interval            `json:"interval"`
	Validators  Validators          `json:"validators"`
	Retry       Retry               `json:"retry"`
	Statuses    map[int]spec.Action `json:"statuses,omitempty"`
	Classify    string              `json:"classify,omitempty"`
	Budget      spec.Budget         `json:"budget"`
	Cost        float64             `json:"cost"` // of one request
	Load        Load                `json:"load"`
}

// Interval is the gap between polls.
type Interval struct {
	Every   spec.Duration `json:"every"`
	Growth  float64       `json:"growth"`
	Longest spec.Duration `json:"longest"` // before jitter
	Jitter  float64       `json:"jitter"`
	// Freshness is the longest time from a change to the poll that sees it, unless the server paces or fails.
	Freshness spec.Duration `json:"freshness"`
	Timeout   spec.Duration `json:"timeout"`
}

// Validators are the response headers that make the next request conditional.
type Validators struct {
	Headers []string      `json:"headers"`
	Refresh spec.Duration `json:"refresh"`
}

// Retry is what follows a failed request.
type Retry struct {
	Attempts int `json:"attempts"`
	// Delays come before each retry. The list ends at the cap, which any further retries repeat.
	Delays      []spec.Duration `json:"delays"`
	Jitter      float64         `json:"jitter"`
	GiveUpAfter int             `json:"give_up_after,omitempty"`
	// DeniedFor is how long the run survives a 401, 403 or 404, once it has had a complete poll.
	DeniedFor spec.Duration `json:"denied_for"`
	// Statuses are the HTTP statuses that are retried, with the spec's own statuses applied.
	Statuses       []StatusRange `json:"statuses"`
	RateLimited403 bool          `json:"rate_limited_403"`
	NetworkErrors  bool          `json:"network_errors"`
}

// StatusRange is a range of HTTP statuses, both ends included.
type StatusRange struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// traits are the properties of a wait or watch that change how it polls. finalPoll means one extra poll just before the deadline.
type traits struct{ finalPoll, healthCheck, once, paged, result, inbox, submit, abandon bool }

// pollingOf expects an Endpoint whose defaults are filled in, as do the functions that it calls.
func pollingOf(e spec.Endpoint, h traits) *Polling {
	longest := longestGap(e.Poll)
	validators := []string{"ETag", "Last-Modified"}
	if e.Method == spec.MethodPost {
		validators = []string{}
	}
	p := &Polling{
		URL: e.URL, Credential: e.Credential, Format: e.Format, Statuses: e.Statuses, Classify: e.Classify, Budget: e.Budget, Cost: e.Cost,
		Check: e.Check, Args: e.Args, Method: e.Method, Body: e.Body, Separator: e.Separator, Compression: e.Compression,
		Interval: Interval{
			Every: e.Poll.Every, Growth: e.Poll.Growth, Longest: longest, Jitter: *e.Poll.Jitter,
			Freshness: rounded(float64(longest) * (1 + *e.Poll.Jitter)), Timeout: e.Poll.Timeout,
		},
		Validators: Validators{Headers: validators, Refresh: e.Poll.Refresh},
		Retry: Retry{
			Attempts: e.Retry.Attempts, Delays: delays(e.Retry), Jitter: e.Retry.Jitter, GiveUpAfter: e.Retry.GiveUpAfter, DeniedFor: *e.Retry.DeniedFor,
			Statuses: retried(e.Statuses, h), RateLimited403: e.Statuses[403] == "", NetworkErrors: !h.healthCheck,
		},
		Load: loadOf(e, h),
	}
	if weburl.IsCheck(e.Address()) {
		p.withoutHTTP()
	}
	return p
}

func longestGap(poll spec.Poll) spec.Duration {
	if poll.Growth == 1 {
		return poll.Every
	}
	return poll.Max
}

func rounded(nanoseconds float64) spec.Duration {
	const longest = math.MaxInt64 * 0.99
	return spec.Duration(time.Duration(min(nanoseconds, longest)).Round(time.Millisecond))
}

func delays(retry spec.Retry) []spec.Duration {
	list := []spec.Duration{}
	for delay := retry.Initial; len(list) < retry.Attempts-1; delay *= 2 {
		if list = append(list, min(delay, retry.Max)); delay >= retry.Max {
			break
		}
	}
	return list
}

func retried(rules map[int]spec.Action, h traits) []StatusRange {
	ranges := []StatusRange{}
	for status := 200; status < 600; status++ {
		byDefault := slices.Contains(response.RetriedStatuses(), status) || status >= 500 && !h.healthCheck
		if rule := rules[status]; rule != spec.ActionRetry && (rule != "" || !byDefault) {
			continue
		}
		if last := len(ranges) - 1; last >= 0 && ranges[last].To == status-1 {
			ranges[last].To = status
		} else {
			ranges = append(ranges, StatusRange{From: status, To: status})
		}
	}
	return ranges
}
