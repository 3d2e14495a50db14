// Command backfill measures a watch that copies a long feed to a file sink, beside a plain Go loop
// that does the same. The feed, the engine, the worker and the loop each have a process of their own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
)

func main() { rig.Main("backfill", run) }

func run(ctx context.Context, args []string) error {
	switch { // the benchmark runs itself in these two roles
	case len(args) == 3 && args[0] == "plain":
		return plainLoop(ctx, args[1], args[2])
	case len(args) == 5 && args[0] == "worker":
		return serve(args[1], args[2], args[3], args[4])
	}
	flags := flag.NewFlagSet("backfill", flag.ExitOnError)
	binary := flags.String("pollkeeper", "bin/pollkeeper", "the `binary` that runs the engine")
	list := flags.String("items", "100000,1000000", "the feed's `sizes`, in whole thousands")
	stores := flags.String("stores", "none,sqlite,postgres", "where the watch keeps its keys; postgres needs $"+postgresVariable)
	profile := flags.String("cpuprofile", "", "write the worker's CPU profile for the last store and size to `file`")
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	sizes, err := parseSizes(*list)
	if err != nil {
		return err
	}
	for store := range strings.SplitSeq(*stores, ",") {
		b, measure := bench{binary: *binary, store: store, profile: *profile}, bench.mirror
		switch {
		case store == "none":
			measure = bench.backfill
			err = b.inScratch(func(b bench) error { return b.oneChange(ctx) })
		case store == "postgres" && os.Getenv(postgresVariable) == "":
			err = errors.New("-stores: postgres needs a server; run this under scripts/with-postgres")
		case store != "postgres" && store != "sqlite":
			err = fmt.Errorf("-stores: %q is not none, sqlite or postgres", store)
		}
		for i := 0; i < len(sizes) && err == nil; i++ {
			err = b.inScratch(func(b bench) error { return measure(b, ctx, sizes[i]) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parseSizes(list string) (sizes []int, err error) {
	for text := range strings.SplitSeq(list, ",") {
		items, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || items <= 0 || items%pageSize != 0 {
			return nil, fmt.Errorf("-items: %q is not a positive multiple of %d", text, pageSize)
		}
		sizes = append(sizes, items)
	}
	return sizes, nil
}

// bench is one measurement's settings and empty directory.
type bench struct{ binary, store, profile, dir string }

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b bench) inScratch(measure func(bench) error) (err error) {
	if b.dir, err = os.MkdirTemp("", "pollkeeper-backfill-"); err != nil {
		return err
	}
	return errors.Join(measure(b), os.RemoveAll(b.dir))
}
