// Command fleet measures "pollkeeper worker" following many slow jobs, beside five other ways to poll them.
// The endpoints, the engine and the worker each have a process of their own. It needs Linux's /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
)

func main() { rig.Main("fleet", run) }

type options struct {
	binary, results, chart, profile    string
	cases, loops                       []string
	keep, delay                        bool
	warmUp, settle, window, slowWindow time.Duration
}

func run(ctx context.Context, args []string) error {
	if len(args) == 5 && args[0] == "worker" { // the benchmark runs itself in this role
		return serve(ctx, args[1], args[2], args[3], args[4])
	}
	o, err := parse(args)
	if err != nil {
		return err
	}
	b := &bench{options: o}
	if o.keep {
		if b.rows, err = load(o.results); err != nil {
			return err
		}
	}
	for _, name := range caseNames {
		if slices.Contains(o.cases, name) && err == nil {
			err = errors.Join(b.runCase(ctx, name), b.rows.save(o.results))
		}
	}
	fmt.Print(b.rows.markdown())
	if o.chart != "" && err == nil {
		return os.WriteFile(o.chart, []byte(b.rows.chart()), 0o644)
	}
	return err
}

func parse(args []string) (o options, err error) {
	o.cases, o.loops = caseNames, loopNames()
	flags := flag.NewFlagSet("fleet", flag.ExitOnError)
	pick(flags, "cases", &o.cases)
	pick(flags, "loops", &o.loops)
	flags.StringVar(&o.binary, "pollkeeper", "bin/pollkeeper", "the `binary` that runs the engine and Pollkeeper's worker")
	flags.StringVar(&o.results, "json", "bin/fleet.json", "save the results in `file`")
	flags.BoolVar(&o.keep, "keep", false, "start from the saved results, and replace only those measured again")
	flags.StringVar(&o.chart, "svg", "", "draw the chart in `file`")
	flags.StringVar(&o.profile, "cpuprofile", "", "write the worker's CPU profile for the last window to `file`, and its heap's to file.heap")
	flags.BoolVar(&o.delay, "delay", false, "at 1 s, also time how long a receipt takes after its job ends")
	flags.DurationVar(&o.warmUp, "warm-up", 15*time.Minute, "the longest wait for a steady state, once every job has started")
	flags.DurationVar(&o.settle, "settle", 10*time.Second, "the pause once 99% of the jobs are steady")
	flags.DurationVar(&o.window, "window", 2*heartbeatPeriod, "the time measured at 1 s; the heartbeating loop needs a multiple of 8s")
	flags.DurationVar(&o.slowWindow, "slow-window", time.Minute, "the time measured at 60 s; best a multiple of that")
	_ = flags.Parse(args) // it exits on an error
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case min(o.warmUp, o.settle, o.window, o.slowWindow) < time.Second:
		return o, errors.New("each duration must be at least 1s")
	}
	return o, nil
}

// pick adds a flag that narrows a list.
func pick(flags *flag.FlagSet, name string, list *[]string) {
	known := *list
	flags.Func(name, "a comma-separated `list` out of "+strings.Join(known, ",")+", or none (default all)", func(text string) error {
		*list = strings.Split(text, ",")
		for _, word := range *list {
			if word != "none" && !slices.Contains(known, word) {
				return fmt.Errorf("%q is not one of %s", word, strings.Join(known, ", "))
			}
		}
		return nil
	})
}
