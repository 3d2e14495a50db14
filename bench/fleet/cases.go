package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	caseSmall, caseMain, caseLarge    = "100", "1000", "3000"
	caseSlow, caseSlowLarge, caseKill = "60s", "10000", "kill"

	smallFleet, mainFleet = 100, 1000
)

var caseNames = []string{caseSmall, caseMain, caseLarge, caseSlow, caseSlowLarge, caseKill}

// shape is the fleet of a case.
type shape struct {
	size  int
	every time.Duration
	feeds bool // the endpoints list items, and Pollkeeper's runs are watches
	alone bool // only Pollkeeper runs
	ends  int  // how many shifts are ended after the window
}

var shapes = map[string]shape{
	caseSmall:     {size: smallFleet, every: time.Second, ends: smallFleet},
	caseMain:      {size: mainFleet, every: time.Second, ends: mainFleet},
	caseLarge:     {size: 3000, every: time.Second, alone: true, ends: auditedJobs},
	caseSlow:      {size: 2000, every: time.Minute, feeds: true, ends: 2000},
	caseSlowLarge: {size: 10_000, every: time.Minute, feeds: true, alone: true, ends: auditedJobs},
	caseKill:      {size: mainFleet, every: time.Second, alone: true},
}

type bench struct {
	options
	rows rows
}

func (b *bench) runCase(ctx context.Context, name string) error {
	s := shapes[name]
	chosen := slices.DeleteFunc(loopNames(), func(loop string) bool {
		return !slices.Contains(b.loops, loop) || s.alone && loop != loopPollkeeper
	})
	if name == caseSlow {
		return b.together(ctx, chosen, s)
	}
	for _, loop := range chosen {
		var r row
		var err error
		switch reason := b.rows.outOfReach(loop, runtime.NumCPU()); {
		case name == caseKill:
			r, err = b.killTrial(ctx, s)
		case name == caseMain && reason != "":
			r = row{Endpoints: s.size, Skipped: reason}
		default:
			r, err = b.trial(ctx, loop, s, func() {})
		}
		if err != nil {
			return fmt.Errorf("case %s, %s: %w", name, loop, err)
		}
		b.add(name, loop, r)
	}
	return nil
}

func (b *bench) add(name, loop string, r row) {
	r.Case, r.Loop = name, loop
	b.rows = append(slices.DeleteFunc(b.rows, func(old row) bool { return old.Case == name && old.Loop == loop }), r)
	log.Printf("case %s: %s", name, r.line())
}

// together runs the loops at the same time, each with its own processes, because at 60 s a trial is long and uses little CPU.
// Their windows open together, so that none is measured while another warms up.
func (b *bench) together(ctx context.Context, loops []string, s shape) error {
	if b.profile != "" && len(loops) > 1 {
		return errors.New("-cpuprofile takes one loop in the case 60s")
	}
	if i := slices.Index(loops, loopHeartbeat); i >= 0 && len(loops) > 1 {
		loops = slices.Delete(loops, i, i+1)
		b.add(caseSlow, loopHeartbeat, row{Endpoints: s.size, Skipped: "not run: it heartbeats as much as at 1 s, and would crowd the others"})
	}
	results := make([]row, len(loops))
	group, ctx := errgroup.WithContext(ctx)
	var warming sync.WaitGroup
	warming.Add(len(loops))
	for i, loop := range loops {
		group.Go(func() (err error) {
			done := sync.OnceFunc(warming.Done)
			defer done()
			results[i], err = b.trial(ctx, loop, s, func() { done(); warming.Wait() })
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("case %s: %w", caseSlow, err)
	}
	for i, loop := range loops {
		b.add(caseSlow, loop, results[i])
	}
	return nil
}

// trial measures one loop on fresh processes. It calls warm between the warm-up and the window.
func (b *bench) trial(ctx context.Context, loop string, s shape, warm func()) (row, error) {
	f, err := b.launch(ctx, loop, s)
	if err != nil {
		return row{}, err
	}
	defer f.close()
	steady, err := f.grow(ctx)
	if err != nil {
		return row{}, err
	}
	warm()
	length := b.window
	if s.feeds {
		length = b.slowWindow
	}
	w, err := f.measure(ctx, length)
	if err != nil {
		return row{}, err
	}
	if !steady {
		w.Note = "not steady when the warm-up ended"
	}
	if loop == loopPollkeeper {
		if err := f.endShifts(ctx, &w); err != nil {
			return row{}, err
		}
	}
	if b.delay && !s.feeds && w.Share >= 0.5 { // below that, the delay only measures the backlog
		if w.Delay, err = f.changeStates(ctx); err != nil {
			return row{}, err
		}
	}
	return f.audit(ctx, w)
}
