package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

// eventPrinter prints each event once, although a command reads them again if the owner of its state directory exits.
type eventPrinter struct {
	*app
	last string // the ID of the last event printed
}

func (p *eventPrinter) print(ctx context.Context, events ...spec.Event) error {
	_, printed, _ := inbox.ParseID(p.last) // Numbers rise through all the runs of a watch.
	for i, event := range events {
		if _, number, _ := inbox.ParseID(event.ID); p.last == "" || number > printed {
			p.last = events[len(events)-1].ID
			return p.PrintEvents(ctx, events[i:])
		}
	}
	return nil
}

var errUnanswered = errors.New("no worker answered")

// whileAnswered limits the wait for each value that read yields. The whole may take any time, and so may its reader.
func whileAnswered[T any](ctx context.Context, id string, read func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		silence := time.AfterFunc(connect.CallTimeout, func() { cancel(errUnanswered) })
		defer silence.Stop()
		for value, err := range read(ctx) {
			if err != nil && errors.Is(context.Cause(ctx), errUnanswered) {
				err = fmt.Errorf("%w for the events of %s within %s (%w)", errUnanswered, id, connect.CallTimeout, err)
			}
			if silence.Stop(); !yield(value, err) {
				return
			}
			silence.Reset(connect.CallTimeout)
		}
	}
}
