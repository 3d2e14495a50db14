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
	binary, results, chart, profile string
	cases, loops                    []string
	keep                            bool
	step                            int
	warmUp, window, search, long    time.Duration
}

func run(ctx context.Context, args []string) error {
	if len(args) == 4 && args[0] == "worker" { // the benchmark runs itself in this role
		return serve(ctx, args[1], args[2], args[3])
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
	flags.DurationVar(&o.warmUp, "warm-up", 2*time.Minute, "the longest wait for a steady state")
	flags.DurationVar(&o.window, "window", 2*heartbeatPeriod, "the time measured at 1 s; best a multiple of the 8s between heartbeats")
	flags.DurationVar(&o.search, "search", 90*time.Second, "the time for each loop in the case max")
	flags.IntVar(&o.step, "step", 500, "the `endpoints` that each step of the case max adds")
	flags.DurationVar(&o.long, "long", 10*time.Minute, "the time measured in the case memory")
	_ = flags.Parse(args) // it exits on an error
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.step < 1 || min(o.warmUp, o.window, o.search, o.long) < time.Second:
		return o, errors.New("-step must be at least 1, and each duration at least 1s")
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
