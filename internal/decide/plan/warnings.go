package plan

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Warning is a risk in a valid spec. Code is stable; Message is for people.
type Warning struct {
	Code    string `json:"code"`
	Field   string `json:"field"`
	Message string `json:"message"`
}

const (
	// A budget gets a warning if it runs out before this share of budget.time has passed.
	leastShare = 0.25
	// For a watch with no budget.time, it gets one if it runs out sooner than this.
	leastWatch = time.Hour
	manyPerDay = 100_000
)

func (p *Plan) warnIf(risky bool, code, field, format string, args ...any) {
	if risky {
		p.Warnings = append(p.Warnings, Warning{Code: code, Field: field, Message: fmt.Sprintf(format, args...)})
	}
}

func (p *Plan) checkEndpoint(written, e spec.Endpoint) {
	p.warnIf(written.Poll.Max > e.Poll.Every && e.Poll.Growth == 1, "max_without_growth", "poll.max",
		"has no effect, as poll.growth is 1 and the gap stays at %s; set poll.growth above 1", e.Poll.Every)
	p.checkSecrets("url", e)
}

func (p *Plan) checkSecrets(urlField string, e spec.Endpoint) {
	p.warnIf(e.Credential != "" && travelsInClear(e.URL), "credential_in_clear", urlField,
		"is http, so the credential crosses the network in clear; use https")
	for _, name := range secretNames(e) {
		p.warnIf(true, "secret_in_spec", "credential",
			"%q looks like a secret, and a spec is stored in history; move it to a credential", name)
	}
}

// checkBudget warns of a budget that runs out too soon. It does not apply to a watch with once, which needs only one poll.
func (p *Plan) checkBudget(e spec.Endpoint, jobRequests float64) {
	p.warnIf(e.Budget.Time != 0 && e.Budget.Time < e.Poll.Every, "time_under_interval", "budget.time",
		"%s is shorter than one interval of %s, so there is no regular second poll; raise it or lower poll.every", e.Budget.Time, e.Poll.Every)

	field, polls := tightestBudget(e, jobRequests)
	if polls == 0 {
		p.warnIf(jobRequests == 0, "budget_allows_nothing", field, "is less than the cost of one request, so none is made")
		p.warnIf(jobRequests > 0, "budget_allows_nothing", field, "leaves no request for a poll, as starting and stopping the job take %.0f", jobRequests)
		return
	}
	if math.IsInf(polls, 1) {
		return
	}
	lasts := rounded(quietTime(e.Poll, polls))
	p.warnIf(float64(lasts) < leastShare*float64(e.Budget.Time), "budget_runs_out_early", field,
		"runs out at poll %.0f, after about %s of the %s in budget.time; raise it or poll less often", polls, lasts, e.Budget.Time)
	p.warnIf(e.Budget.Time == 0 && lasts.Std() < leastWatch, "budget_runs_out_early", field,
		"ends the watch at poll %.0f, after about %s; raise it or poll less often", polls, lasts)
}

// tightestBudget returns the budget that allows the fewest polls, and how many.
func tightestBudget(e spec.Endpoint, jobRequests float64) (field string, polls float64) {
	switch requests := max(requestsAllowed(e)-jobRequests, 0); {
	case orUnlimited(e.Budget.Polls) <= requests:
		return "budget.polls", orUnlimited(e.Budget.Polls)
	case orUnlimited(e.Budget.Requests) == requestsAllowed(e):
		return "budget.requests", requests
	default:
		return "budget.cost", requests
	}
}

func (p *Plan) checkWait(w spec.Wait, jobRequests float64) {
	p.checkBudget(w.Endpoint, jobRequests)
	field, polls := tightestBudget(w.Endpoint, jobRequests)
	p.warnIf(w.Confirmations > 1 && polls < float64(w.Confirmations), "confirmations_out_of_reach", field,
		"runs out at poll %.0f, before %d confirmations, so the wait cannot succeed", polls, w.Confirmations)
	needed := rounded(quietTime(w.Poll, float64(w.Confirmations)))
	p.warnIf(w.Confirmations > 1 && needed > w.Budget.Time, "confirmations_out_of_reach", "budget.time",
		"%s is shorter than the %s that %d confirmations take at this interval", w.Budget.Time, needed, w.Confirmations)
	p.warnIf(w.State != "" && len(w.Failure) == 0 && w.Pending == nil && w.Classify == "" && !slices.Equal(w.Success, []string{"true"}),
		"no_failure_states", "failure", "lists no state, so a job that has failed is polled until a budget runs out")
	p.warnIf(w.Result != "" && requestsAllowed(w.Endpoint)-jobRequests == 1, "result_out_of_reach", "budget",
		"allows one poll, which leaves none for the result, so the wait cannot succeed")
	p.warnIf(w.Items != "" && w.Page.Style.ByPosition(), "paging_by_position", "page.style",
		"under paging by %s, rows that move during a walk can be left out of its list, and only a success is checked by a second walk; use a cursor if the API has one", w.Page.Style)
	p.warnIf(w.StallAfter >= w.Budget.Time, "stall_out_of_reach", "stall_after",
		"%s never passes within the %s in budget.time", w.StallAfter, w.Budget.Time)
}

func (p *Plan) checkWatch(w spec.Watch) {
	p.warnIf(w.SendsSince() && *w.Since.Overlap > w.Dedup.Window, "overlap_over_window", "since.overlap",
		"%s is longer than dedup.window of %s, so an item that the overlap lists again may be sent again; raise the window", *w.Since.Overlap, w.Dedup.Window)
	p.warnIf(w.SendsSince() && *w.Since.Overlap == 0, "no_overlap", "since.overlap",
		"is 0, so an item that becomes visible after a newer one is missed")
	p.checkPaging(w.Page)
	p.warnIf(w.Order == spec.OrderNewestFirst && w.Updated == "" && slices.Contains(w.Changes, spec.ChangeUpdated), "order_without_updated", "order",
		"newest_first stops at the first page with nothing fresh, so without updated edits deep in the list are unseen; "+
			"set updated and have the API sort by it, drop order, or set changes: [new] if edits do not matter")
	if w.Once {
		p.warnIf(w.Start == spec.StartNow && w.Checkpoint == "", "once_from_now", "start", "now with once sends nothing on the first run")
		return
	}
	p.checkBudget(w.Endpoint, 0)
	p.warnIf(w.Since.MaxAge != 0 && w.Since.MaxAge < p.Interval.Freshness, "max_age_under_interval", "since.max_age",
		"%s is shorter than the gap of up to %s between polls, so items in between are missed", w.Since.MaxAge, p.Interval.Freshness)
	p.warnIf(w.Advice.HandOff, "hand_off_when_quiet", "advice.hand_off",
		"ends the watch after %d empty polls, which is about %s with no event", w.Advice.EmptyPolls, rounded(quietTime(w.Poll, float64(w.Advice.EmptyPolls))))
	p.warnIf(w.Unhealthy.SilentFor != 0 && w.Unhealthy.SilentFor < p.Interval.Longest, "silence_under_interval", "unhealthy.silent_for",
		"%s is shorter than the gap of %s, so the watch shows as unhealthy between polls", w.Unhealthy.SilentFor, p.Interval.Longest)
	p.warnIf(p.Load.Per == PerDay && p.Load.Quiet.Requests >= manyPerDay, "heavy_load", "poll.every",
		"makes %d requests a day with no budget; check the API's quota", p.Load.Quiet.Requests)
}

func (p *Plan) checkStore(written spec.Dedup, w spec.Watch) {
	p.warnIf(written.MaxKeys != 0, "max_keys_with_store", "dedup.max_keys", "has no effect, as a store keeps any number of keys; leave it out")
	p.warnIf(w.Deletions.AtMost == 1, "deletions_unguarded", "deletions.at_most",
		"is 1, so an API that answers twice with an empty list has every key sent as deleted")
}

func (p *Plan) checkPaging(page spec.Page) {
	said := page.ByPosition != nil
	switch counts := page.Style.ByPosition(); {
	case counts && said && !*page.ByPosition:
		p.warnIf(true, "paging_by_position", "page.by_position",
			"is false under paging by %s, so a row that moves during a walk can be skipped for good; leave it out unless rows never move", page.Style)
	case counts:
		p.warnIf(true, "paging_by_position", "page.style",
			"under paging by %s, rows that move during a walk can be skipped until a later poll; use a cursor if the API has one", page.Style)
	case said && *page.ByPosition:
		p.warnIf(true, "paging_by_position", "page.by_position", "is true, so rows that move during a walk can be skipped until a later poll")
	}
}

func travelsInClear(raw string) bool {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero address
	return u.Hostname() != "localhost" && !address.IsLoopback()
}

// secretNames returns the headers and query parameters that usually hold a secret.
func secretNames(e spec.Endpoint) []string {
	names := slices.Sorted(maps.Keys(e.Headers))
	if u, err := url.Parse(e.URL); err == nil {
		names = append(names, slices.Sorted(maps.Keys(u.Query()))...)
	}
	secret := []string{"apikey", "xapikey", "token", "accesstoken", "xauthtoken", "privatetoken", "secret", "clientsecret", "password"}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(secret, strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)))
	})
}
