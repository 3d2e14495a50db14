package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"
)

const (
	// keepUpShare is the share of its due polls that a loop must make to count as keeping up.
	keepUpShare = 0.95
	year        = 365 * 24 * time.Hour
)

// row is one loop in one case. Its own cost is that of a poll in the window.
type row struct {
	Case      string    `json:"case"`
	Loop      string    `json:"loop"`
	Endpoints int       `json:"endpoints"`
	Skipped   string    `json:"skipped,omitempty"` // why nothing below is set
	Note      string    `json:"note,omitempty"`
	Began     time.Time `json:"began,omitzero"`
	Seconds   float64   `json:"seconds"`
	Polls     int       `json:"polls"`
	Share     float64   `json:"share_of_due"`
	cost      `json:"poll"`
	End       *cost     `json:"shift_end,omitempty"`
	MemoryMB  []float64 `json:"worker_rss_mb,omitempty"` // at even steps through the window
	Delay     *delay    `json:"delay_seconds,omitempty"`
	Recovery  *recovery `json:"recovery,omitempty"` // set in place of the costs
}

// cost is what one poll, or one end of a shift, takes.
type cost struct {
	WorkerMS float64 `json:"worker_cpu_ms"`
	ServerMS float64 `json:"server_cpu_ms"`
	Events   float64 `json:"events"`
	Bytes    float64 `json:"history_bytes"`
	Actions  float64 `json:"actions"`
}

func (c cost) cpu() float64 { return c.WorkerMS + c.ServerMS }

// plus adds n times another cost. N may be negative, but no part of the sum is.
func (c cost) plus(other cost, n float64) cost {
	return cost{
		WorkerMS: max(c.WorkerMS+n*other.WorkerMS, 0), ServerMS: max(c.ServerMS+n*other.ServerMS, 0),
		Events: max(c.Events+n*other.Events, 0), Bytes: max(c.Bytes+n*other.Bytes, 0), Actions: max(c.Actions+n*other.Actions, 0),
	}
}

func (c cost) times(n float64) cost { return cost{}.plus(c, n) }

// recovery is how many runs polled again after their worker was killed, and how long the first and last of them took.
type recovery struct {
	Runs  int     `json:"runs"`
	First float64 `json:"first_seconds"`
	Last  float64 `json:"last_seconds"`
}

type delay struct {
	Median float64 `json:"median"`
	P99    float64 `json:"p99"`
}

// full returns the cost of a poll with its share of the end of a shift.
func (r row) full() cost {
	if r.End == nil {
		return r.cost
	}
	return r.plus(*r.End, 1/pollsOfAShift(shapes[r.Case].every))
}

// yearMB returns the history that one job writes in a year, if it makes every poll that is due.
func (r row) yearMB() float64 { return r.full().Bytes * float64(year/shapes[r.Case].every) / 1e6 }

type rows []row

// find returns a row that was measured.
func (rs rows) find(name, loop string) (row, bool) {
	i := slices.IndexFunc(rs, func(r row) bool { return r.Case == name && r.Loop == loop && r.Skipped == "" })
	if i < 0 {
		return row{}, false
	}
	return rs[i], true
}

// of returns a case's rows in the order of the loops.
func (rs rows) of(name string) rows {
	found := slices.DeleteFunc(slices.Clone(rs), func(r row) bool { return r.Case != name })
	slices.SortFunc(found, func(a, b row) int { return slices.Index(loopNames(), a.Loop) - slices.Index(loopNames(), b.Loop) })
	return found
}

// outOfReach says why a loop's result in the small case shows that it cannot keep up in the
// main one, or returns "". The loops that the targets name are always run.
func (rs rows) outOfReach(loop string, cores int) string {
	small, ok := rs.find(caseSmall, loop)
	switch needed := small.cpu() * mainFleet / 1000; {
	case !ok, loop == loopPollkeeper, loop == loopTimer, loop == loopHeartbeat:
	case needed > 1.5*float64(cores): // the margin allows for idle CPU, which weighs more when there are few polls
		return fmt.Sprintf("not run: its CPU a poll at %d would take %.1f of the %d cores", smallFleet, needed, cores)
	case small.Share < keepUpShare:
		return fmt.Sprintf("not run: it held %.0f%% at %d", 100*small.Share, smallFleet)
	}
	return ""
}

func load(path string) (rs rows, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &rs); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rs, nil
}

func (rs rows) save(path string) error {
	data, err := json.MarshalIndent(rs, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}
