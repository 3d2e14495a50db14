package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

// longest bounds a whole run.
const longest = 20 * time.Minute

// run returns an error if any rule was broken. A failed run keeps its files.
func run(ctx context.Context, o options, out io.Writer) error {
	limited, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	s := sizeOf(o)
	w, err := world.New(o.seed, s.waits, s.watches)
	if err != nil {
		return err
	}
	defer w.Close()
	dir, err := os.MkdirTemp("", "pollkeeper-chaos-")
	if err != nil {
		return err
	}
	r := &rig{dir: dir, world: w, counts: judge.Tally{}, log: log.New(out, "", log.Ltime)}
	r.log.Printf("seed %d: %d waits and %d watches", o.seed, s.waits, s.watches+s.mirrors)
	runs, err := r.play(limited, o, s)
	if err = errors.Join(err, r.stop()); runs != nil {
		err = errors.Join(err, r.report(runs, s))
	}
	switch {
	case ctx.Err() != nil:
		return errors.Join(errors.New("interrupted"), os.RemoveAll(dir))
	case err != nil:
		return fmt.Errorf("%w\nlogs, sinks and ledger.json are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

// play runs the test. It gathers the evidence even if a step timed out, because the cause may be a stuck workflow.
func (r *rig) play(ctx context.Context, o options, s size) ([]judge.Run, error) {
	if s.mirrors > 0 {
		if err := r.world.UseStore(s.mirrors, r.sinkSize); err != nil {
			return nil, err
		}
	}
	if err := r.start(ctx, o); err != nil {
		return nil, err
	}
	err := r.disrupt(ctx, rand.New(rand.NewPCG(o.seed, 1)), s, o.from != "")
	if err == nil {
		r.log.Print("the feeds have stopped changing; waiting for sinks and receipts")
		err = r.settle(ctx)
	}
	if err != nil && !errors.Is(err, errGaveUp) {
		return nil, err
	}
	runs, failure := r.gather(ctx)
	return runs, errors.Join(err, failure)
}

// disrupt causes the outages, and before each starts a batch of waits and moves some watches to the store.
// The feeds keep changing until it returns.
func (r *rig) disrupt(ctx context.Context, random *rand.Rand, s size, roll bool) (err error) {
	defer r.world.Still()
	defer everySecond(ctx, func(context.Context) { r.world.Stir() })()
	waits := r.world.Waits
	if roll {
		if waits, err = r.roll(ctx); err != nil {
			return err
		}
	}
	defer everySecond(ctx, func(ctx context.Context) {
		for _, watch := range r.world.Watches {
			_ = r.push(ctx, watch) // items that fail during an outage are pushed again later
		}
	})()
	if err := r.launch(ctx, r.world.Watches); err != nil {
		return err
	}
	planned := slices.Repeat(s.outages(), s.rounds)
	random.Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	batches := len(planned) - 2 // so that the last batch meets several outages too
	for n, b := range planned {
		batch := func(all []*world.Target) []*world.Target {
			return all[min(n, batches)*len(all)/batches : min(n+1, batches)*len(all)/batches]
		}
		if err := errors.Join(r.launch(ctx, batch(waits)), sleep(ctx, s.calm), r.moveIn(ctx, batch(r.world.Movers))); err != nil {
			return err
		}
		// Now and then a restart outlasts the lease too, so that live workers lose their work.
		down := b.least + time.Duration(random.IntN(2000))*time.Millisecond
		if n%8 == 7 && b.least == 0 {
			down += pastLease
		}
		r.log.Printf("%s, down for %s (%d of %d)", b.name, down, n+1, len(planned))
		if err := b.cause(r, ctx, down); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		r.counts[b.name]++
	}
	return nil
}

func everySecond(ctx context.Context, step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for sleep(ctx, time.Second) == nil {
			step(ctx)
		}
	}()
	return func() { cancel(); <-done }
}

func (r *rig) push(ctx context.Context, watch *world.Target) error {
	return watch.Push(func(items []json.RawMessage) error {
		_, err := r.client.Push(ctx, watch.ID(), items...)
		return err
	})
}

func (r *rig) launch(ctx context.Context, targets []*world.Target) error {
	return r.untilEach(ctx, "start the runs", targets, func(ctx context.Context, target *world.Target) error {
		_, err := r.client.Start(ctx, target.Spec, pollkeeper.StartOptions{})
		return err
	})
}

// settle lets the waits end, and cancels the watches once their sinks are complete or stepTimeout passes.
func (r *rig) settle(ctx context.Context) error {
	ended := func(ctx context.Context, target *world.Target) error {
		_, err := r.client.Receipt(ctx, target.ID())
		return err
	}
	still := time.Now()
	return errors.Join(
		r.untilEach(ctx, "push what is due", r.world.Watches, r.push),
		r.untilEach(ctx, "end the waits", r.world.Waits, ended),
		r.untilEach(ctx, "fill the sinks", r.world.Watches, func(ctx context.Context, watch *world.Target) error {
			return r.drained(ctx, watch, still)
		}),
		r.untilEach(ctx, "cancel the watches", r.world.Watches, func(ctx context.Context, watch *world.Target) error {
			return r.client.Cancel(ctx, watch.ID())
		}),
		r.untilEach(ctx, "end the watches", r.world.Watches, ended),
	)
}

// drained returns nil once a sink is up to date and no old version can still reach it, either from
// the inbox or from a response that was sent before the feeds stopped changing.
func (r *rig) drained(ctx context.Context, watch *world.Target, still time.Time) error {
	seen := watch.Evidence()
	if !slices.ContainsFunc(seen.Requests, func(request judge.Request) bool { return request.At.After(still) }) {
		return fmt.Errorf("%s has not polled again", watch.ID())
	}
	// Until then, a row that the last lie hid may still be deleted.
	if seen.Mirror != nil && seen.Mirror.WalksSince(still) < 2 {
		return fmt.Errorf("%s has not walked twice more", watch.ID())
	}
	status, err := r.client.Status(ctx, watch.ID())
	if err != nil {
		return err
	}
	if status.Feed != nil && status.Feed.Pending > 0 {
		return fmt.Errorf("%s has events pending", watch.ID())
	}
	if run, err := r.withSink(watch); err != nil || run.Drained() {
		return err
	}
	return fmt.Errorf("%s lacks items", watch.ID())
}

func (r *rig) untilEach(ctx context.Context, what string, targets []*world.Target, step func(context.Context, *world.Target) error) error {
	for _, target := range targets {
		if err := r.until(ctx, what+": "+target.ID(), func(ctx context.Context) error { return step(ctx, target) }); err != nil {
			return err
		}
	}
	return nil
}
