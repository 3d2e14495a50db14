package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	caseSmall, caseMain, caseMax, caseSlow, caseMemory = "100", "1000", "max", "60s", "memory"

	smallFleet, mainFleet = 100, 1000
)

var caseNames = []string{caseSmall, caseMain, caseMax, caseSlow, caseMemory}

type bench struct {
	options
	rows rows
}

func (b *bench) runCase(ctx context.Context, name string) error {
	chosen := slices.DeleteFunc(loopNames(), func(loop string) bool { return !slices.Contains(b.loops, loop) })
	if name == caseSlow {
		return b.together(ctx, chosen)
	}
	for _, loop := range chosen {
		var r row
		var err error
		switch {
		case name == caseSmall:
			r, err = b.trial(ctx, loop, smallFleet, time.Second, b.window)
		case name == caseMain:
			if r = (row{Endpoints: mainFleet, Skipped: b.rows.outOfReach(loop, runtime.NumCPU())}); r.Skipped == "" {
				r, err = b.trial(ctx, loop, mainFleet, time.Second, b.window)
			}
		case name == caseMax && (loop == loopPollkeeper || loop == loopHeartbeat):
			r, err = b.most(ctx, loop)
		case name == caseMemory && loop == loopPollkeeper:
			r, err = b.trial(ctx, loop, mainFleet, time.Second, b.long)
		default:
			continue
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
func (b *bench) together(ctx context.Context, loops []string) error {
	if b.profile != "" && len(loops) > 1 {
		return errors.New("-cpuprofile takes one loop in the case 60s")
	}
	if i := slices.Index(loops, loopHeartbeat); i >= 0 && len(loops) > 1 {
		loops = slices.Delete(loops, i, i+1)
		b.add(caseSlow, loopHeartbeat, row{Endpoints: mainFleet, Skipped: "not run: it heartbeats as much as at 1 s, and would crowd the others"})
	}
	results := make([]row, len(loops))
	group, ctx := errgroup.WithContext(ctx)
	for i, loop := range loops {
		group.Go(func() (err error) {
			results[i], err = b.trial(ctx, loop, mainFleet, time.Minute, time.Minute)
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

// trial measures one loop on fresh processes.
func (b *bench) trial(ctx context.Context, loop string, size int, every, window time.Duration) (row, error) {
	f, err := b.launch(ctx, loop, every)
	if err != nil {
		return row{}, err
	}
	defer f.close()
	steady, err := f.grow(ctx, size, b.warmUp)
	if err != nil {
		return row{}, err
	}
	w, err := f.measure(ctx, window)
	if err != nil {
		return row{}, err
	}
	if !steady {
		w.Note = "not steady when the warm-up ended"
	}
	if w.Share >= 0.5 { // below that, the delay only measures the backlog
		if w.Delay, err = f.changeStates(ctx); err != nil {
			return row{}, err
		}
	}
	return f.audit(ctx, w)
}

// most adds endpoints to one fleet until it falls behind or the time is up, and returns the largest size that kept up.
func (b *bench) most(ctx context.Context, loop string) (row, error) {
	f, err := b.launch(ctx, loop, time.Second)
	if err != nil {
		return row{}, err
	}
	defer f.close()
	var best window
	var note string
	for size, end := mainFleet+b.step, time.Now().Add(b.search); note == ""; size += b.step {
		steady, err := f.grow(ctx, size, time.Until(end))
		if err != nil {
			return row{}, err
		}
		if !steady {
			note = fmt.Sprintf("the search's time ran out before %d were steady", size)
			break
		}
		w, err := f.measure(ctx, heartbeatPeriod)
		switch {
		case err != nil:
			return row{}, err
		case w.Share < keepUpShare:
			note = fmt.Sprintf("%d held %.0f%%", size, 100*w.Share)
		default:
			best = w
		}
	}
	if best.Endpoints == 0 {
		return row{Endpoints: mainFleet + b.step, Skipped: note}, nil
	}
	best.Note = note
	return f.audit(ctx, best)
}
