package sink

import (
	"context"
	"fmt"
	"io"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Delivery is what a Func is given. It converts to activities.Delivery, which documents the fields,
// so the compiler keeps the two alike.
type Delivery struct {
	Watch  string
	Events []spec.Event
	Poke   *spec.Poke
	Wait   string
	Result io.Reader
}

// Func is a host's function as a sink. A call is never abandoned, so the next cannot overtake it.
type Func func(context.Context, Delivery) error

// Deliver implements Sink.
func (f Func) Deliver(ctx context.Context, watch string, events []spec.Event) error {
	return f.call(ctx, Delivery{Watch: watch, Events: events})
}

// Poke implements Sink.
func (f Func) Poke(ctx context.Context, poke spec.Poke) error {
	return f.call(ctx, Delivery{Watch: poke.Watch, Poke: &poke})
}

// IgnoresRepeats implements Sink.
func (Func) IgnoresRepeats() bool { return false }

func (f Func) call(ctx context.Context, delivery Delivery) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its function panicked: %v", cause)
		}
	}()
	return f(ctx, delivery)
}
