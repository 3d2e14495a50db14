// Package meter decides when a run may make its next request, and counts what it has spent.
// It is pure: a Meter is plain data, and the time is passed in.
package meter

import (
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

// unlimited is what RequestsLeft and pollsLeft give for a budget that is not set.
const unlimited = math.MaxInt32

// Meter is one run's spend and schedule. It is stored in history, so its JSON names are fixed.
// Methods take an Endpoint whose defaults are filled.
type Meter struct {
	Seed      uint64    `json:"seed,string"` // seeds the jitter, so that a workflow and its activities compute the same delays
	StartedAt time.Time `json:"started_at"`

	Polls    int             `json:"polls,omitempty"`
	Requests int             `json:"requests,omitempty"`
	Cost     decimal.Decimal `json:"cost,omitzero"`
	Inexact  bool            `json:"inexact,omitempty"` // lost work was charged, so the counts may be too high

	InPoll       bool      `json:"in_poll,omitempty"`      // the next request belongs to a poll that is already counted
	Tries        int       `json:"tries,omitempty"`        // failed tries of the request at hand
	Renewed      bool      `json:"renewed,omitempty"`      // that request has had its one extra try with a renewed credential
	FailedPolls  int       `json:"failed_polls,omitempty"` // in a row
	Failing      string    `json:"failing,omitempty"`      // the cause, if the last attempt failed
	FailingSince time.Time `json:"failing_since,omitzero"`
	Incomplete   bool      `json:"incomplete,omitempty"`    // FailPoll ended a poll, and none has been complete since
	HasCompleted bool      `json:"has_completed,omitempty"` // the run has had a complete poll
	DeniedSince  time.Time `json:"denied_since,omitzero"`
	Overruns     int       `json:"overruns,omitempty"` // in a row

	Detour *Detour `json:"detour,omitempty"`

	SetAside int       `json:"set_aside,omitempty"` // requests that the budgets keep back for abandoning the job
	Overtime time.Time `json:"overtime,omitzero"`   // takes the place of an earlier deadline, for a request that must not be cut short

	Gap        time.Duration `json:"gap,omitempty"` // the present interval between polls, before jitter
	LastAt     time.Time     `json:"last_at,omitzero"`
	Due        time.Time     `json:"due,omitzero"`        // when the interval ends; a wait's final poll may come sooner
	NotBefore  time.Time     `json:"not_before,omitzero"` // when the backoff, or the hold by the worker's limits, ends
	HeldBy     string        `json:"held_by,omitempty"`
	Reserved   bool          `json:"ticket,omitempty"`     // the next request has a reservation with the origin's rate limit
	PacedUntil time.Time     `json:"paced_until,omitzero"` // when the pause that the server asked for ends
	PacedBy    string        `json:"paced_by,omitempty"`

	Timing Timing `json:"timing,omitzero"`
}

// Spent returns the spend for a receipt or status.
func (m *Meter) Spent(now time.Time) spec.Spent {
	return spec.Spent{
		Time:     spec.Duration(max(now.Sub(m.StartedAt), 0).Round(time.Millisecond)),
		Polls:    m.Polls,
		Requests: m.Requests,
		Cost:     m.Cost.InexactFloat64(),
		Exact:    !m.Inexact,
	}
}

// RequestsLeft returns how many more requests the request and cost budgets both allow.
func (m *Meter) RequestsLeft(e *spec.Endpoint) int {
	return min(left(e.Budget.Requests, m.Requests+m.SetAside), m.affordable(e))
}

// pollsLeft returns how many more polls may start.
func (m *Meter) pollsLeft(e *spec.Endpoint) int { return left(e.Budget.Polls, m.Polls) }

func left(budget, spent int) int {
	if budget == 0 {
		return unlimited
	}
	return max(budget-spent, 0)
}

// affordable returns how many more requests the cost budget can pay for.
func (m *Meter) affordable(e *spec.Endpoint) int {
	if e.Budget.Cost == 0 {
		return unlimited
	}
	requests, _ := decimal.NewFromFloat(e.Budget.Cost).Sub(m.Cost).QuoRem(decimal.NewFromFloat(e.Cost), 0)
	return max(int(decimal.Min(requests, decimal.NewFromInt(unlimited)).IntPart())-m.SetAside, 0)
}

// exhausted returns the ending for a poll, request or cost budget that allows no further request.
func (m *Meter) exhausted(e *spec.Endpoint) *outcome.Ending {
	switch {
	case !m.InPoll && m.pollsLeft(e) == 0:
		return outcome.End(spec.BudgetExhausted, spec.ReasonPolls, "the poll budget of %d ran out", e.Budget.Polls)
	case left(e.Budget.Requests, m.Requests+m.SetAside) == 0:
		return outcome.End(spec.BudgetExhausted, spec.ReasonRequests, "the request budget of %d ran out", e.Budget.Requests)
	case m.affordable(e) == 0:
		return outcome.End(spec.BudgetExhausted, spec.ReasonCost, "the cost budget of %s allows no further request", decimal.NewFromFloat(e.Budget.Cost))
	}
	return nil
}

// AddSpent returns the sum of two spends. It leaves the time as it is in total.
func AddSpent(total, more spec.Spent) spec.Spent {
	total.Polls, total.Requests, total.Exact = total.Polls+more.Polls, total.Requests+more.Requests, total.Exact && more.Exact
	total.Cost = decimal.NewFromFloat(total.Cost).Add(decimal.NewFromFloat(more.Cost)).InexactFloat64()
	return total
}
