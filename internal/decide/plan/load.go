package plan

import (
	"math"
	"sort"
	"time"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Period is the span of time that a Load covers.
type Period string

// A run with no budget is counted by the day.
const (
	PerRun Period = "run"
	PerDay Period = "day"
)

// Load is what a run spends, assuming that each poll reads one page.
type Load struct {
	Per Period `json:"per"`
	// Quiet is the spend if nothing changes or fails, without jitter.
	Quiet Spend `json:"quiet"`
	// Worst bounds the spend for any order of changes, failures and jitter.
	Worst Spend `json:"worst"`
	// Paged is true if a poll may read several pages. Each is a further request, as far as the budgets allow.
	Paged bool `json:"paged"`
}

// Spend is an estimate of usage. Actions counts a timer and an activity for each poll and one action for each retry, except in shifts.
// It leaves out the heartbeat that all of a worker's shifts share.
type Spend struct {
	Polls    int64   `json:"polls"`
	Requests int64   `json:"requests"`
	Cost     float64 `json:"cost"`
	Actions  int64   `json:"temporal_actions"`
	// Queries counts the queries that a foreground command sends to follow the run. Temporal Cloud bills each as a further action.
	Queries int64 `json:"foreground_queries"`
}

// mostCounted caps every count. Counts are float64 until they are capped, so that an absurd spec cannot overflow them.
const mostCounted = 1 << 52

func loadOf(e spec.Endpoint, h traits) Load {
	per, span := PerRun, float64(e.Budget.Time)
	if e.Budget == (spec.Budget{}) {
		per, span = PerDay, float64(24*time.Hour)
	} else if span == 0 {
		span = math.Inf(1)
	}
	finalPoll := 0.0
	if h.finalPoll {
		finalPoll = 1
	}
	allowed := min(orUnlimited(e.Budget.Polls), max(requestsAllowed(e)-h.jobRequests(), 0))

	quiet := min(quietPolls(e.Poll, span)+finalPoll, allowed)
	if h.once {
		quiet = 1
	}
	gap := shortest(e.Poll.Every, *e.Poll.Jitter)
	polls := min(math.Ceil(span/gap)+finalPoll, allowed)
	tries := float64(e.Retry.Attempts)
	requests := math.Floor(span*fastestRate(e.Retry, gap)) + tries + finalPoll
	if h.submit { // its tries count as no polls, so only time limits them, and the first poll follows at once
		requests += tries
	} else {
		requests = min(requests, polls*tries)
	}
	if h.result {
		requests += tries
	}
	if h.abandon {
		requests += spec.AbandonRequests * tries
	}
	requests = min(requests, requestsAllowed(e))
	load := Load{Per: per, Quiet: spend(e, quiet, min(quiet+h.jobRequests(), requests)), Worst: spend(e, polls, requests), Paged: h.paged}
	load.Quiet.Queries, load.Worst.Queries = h.queries(2*quiet), h.queries(2*requests)
	if h.inbox { // any poll may bring events, and their acknowledgement changes the run once more
		load.Worst.Queries = h.queries(2*requests + polls)
	}
	if s, ok := shiftsOf(e.Poll, quiet, allowed); ok {
		steps := 2*(quiet-s.polls) + s.steps
		load.Quiet.Actions = capped(steps + h.jobRequests() + math.Floor(s.polls/meter.ShiftCheckEvery))
		load.Quiet.Queries = h.queries(steps) + capped(min(s.lasts/float64(meter.ShiftCountsEvery), s.polls))
	}
	if s, ok := shiftsOf(e.Poll, polls, allowed); ok { // every other poll may start a shift, whose counts are asked for at once
		lasts := min(quietTime(e.Poll, polls)*(1+*e.Poll.Jitter), span)
		load.Worst.Queries += capped(min(lasts/float64(meter.ShiftCountsEvery), s.polls) + s.polls/2)
	}
	return load
}

// queries estimates how many queries a foreground command sends. It asks for the status each time the run's history grows,
// which it does for each timer and each activity. If it prints the events, it asks for the inbox too.
func (h traits) queries(changes float64) int64 {
	const startAndEnd = 3
	count := changes + startAndEnd
	if h.inbox {
		count *= 2
	}
	return capped(count)
}

func capped(count float64) int64 { return int64(min(count, mostCounted)) }

func spend(e spec.Endpoint, polls, requests float64) Spend {
	s := Spend{Polls: capped(polls), Requests: capped(requests)}
	s.Actions = 2*s.Polls + (s.Requests - s.Polls)
	s.Cost = min(decimal.NewFromFloat(e.Cost).Mul(decimal.NewFromInt(s.Requests)).InexactFloat64(), math.MaxFloat64)
	return s
}

func orUnlimited(budget int) float64 {
	if budget == 0 {
		return math.Inf(1)
	}
	return float64(budget)
}

// requestsAllowed is what the request and cost budgets both allow.
func requestsAllowed(e spec.Endpoint) float64 {
	if e.Budget.Requests == 0 && e.Budget.Cost == 0 {
		return math.Inf(1)
	}
	return float64(new(meter.Meter).RequestsLeft(&e))
}

// quietTime returns how long after the start poll n begins if nothing changes. The first poll is number 1.
func quietTime(poll spec.Poll, n float64) float64 {
	every, gaps := float64(poll.Every), n-1
	if poll.Growth == 1 {
		return gaps * every
	}
	growing := min(gaps, math.Ceil(math.Log(float64(poll.Max)/every)/math.Log(poll.Growth)))
	return every*(math.Pow(poll.Growth, growing)-1)/(poll.Growth-1) + (gaps-growing)*float64(poll.Max)
}

// quietPolls is how many polls start within span if nothing changes.
func quietPolls(poll spec.Poll, span float64) float64 {
	return float64(sort.Search(math.MaxInt, func(before int) bool { return quietTime(poll, float64(before)+1) >= span }))
}

func shortest(d spec.Duration, jitter float64) float64 {
	return max(math.Round(float64(d)*(1-jitter)), float64(time.Millisecond))
}

// fastestRate returns the highest sustained rate of requests, per nanosecond, over every number of tries that a poll may take.
func fastestRate(retry spec.Retry, gap float64) float64 {
	rate, cycle, listed := 1/gap, gap, delays(retry)
	for i, delay := range listed {
		cycle += shortest(delay, retry.Jitter)
		rate = max(rate, float64(i+2)/cycle)
	}
	// Once the delay has reached its cap, more tries only raise the rate or only lower it, so checking the last is enough.
	cycle += float64(retry.Attempts-1-len(listed)) * shortest(retry.Max, retry.Jitter)
	return max(rate, float64(retry.Attempts)/cycle)
}
