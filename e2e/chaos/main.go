// Command chaos runs waits and watches against a faulty API while their workers and server are killed and frozen,
// then checks the API's request log against the receipts and sinks. See docs/chaos.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

type options struct {
	seed        uint64
	short       bool
	noStore     bool
	postgres    bool
	postgresBin string
	binary      string
	from        string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := dispatch(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context) error {
	if isServer() {
		return serve(ctx, os.Args[2])
	}
	if isCheck() {
		return check(ctx)
	}
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "fixes the specs, faults, changes and order of kills")
	flag.BoolVar(&o.short, "short", false, "fewer runs and kills, in about a minute")
	flag.BoolVar(&o.postgres, "postgres", false, "run Temporal and the store each on a private Postgres, not on SQLite")
	flag.StringVar(&o.postgresBin, "postgres-bin", "", "the `folder` with initdb and postgres, if not on PATH; implies -postgres")
	flag.StringVar(&o.binary, "binary", "", "a pollkeeper or worker `program` to run the workers with (default: build ./worker)")
	flag.StringVar(&o.from, "from", "", "a `program` of release 1 to start the workers with; they are replaced under load, before the first outage")
	flag.BoolVar(&o.noStore, "no-store", false, "give no watch a store, for a -binary that has none")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	o.postgres = o.postgres || o.postgresBin != ""
	return run(ctx, o, os.Stdout)
}
