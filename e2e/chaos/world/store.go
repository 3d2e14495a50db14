package world

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/spec"
)

// UseStore gives every other watch a store, and adds watches that mirror a list. Call it before any run starts.
// A third of the former are left to be moved in while they run, and are listed in Movers.
func (w *World) UseStore(mirrors int, sinkSize func(*Target) int64) error {
	// The number of styles is odd, so the two watches of a style in a full run differ.
	for n := w.random.IntN(2); n < len(w.Watches); n += 2 {
		target := w.Watches[n]
		if n/2%3 == 1 {
			target.run.Script += ", moved to the store"
			w.Movers = append(w.Movers, target)
			continue
		}
		watch := target.Spec.(spec.Watch)
		watch.Store = true
		target.Spec, target.run.Stored = watch, true
		target.run.Script += ", in the store"
	}
	for n := range mirrors {
		target := w.newTarget(fmt.Sprintf("mirror-%02d", n))
		target.run.Stored, w.Watches = true, append(w.Watches, target)
		if err := target.parse(target.setUpMirror(n, fork(w.random), func() int64 { return sinkSize(target) })); err != nil {
			return err
		}
	}
	return nil
}
