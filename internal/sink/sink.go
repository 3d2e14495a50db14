// Package sink hands events and results to a worker's files and commands.
package sink

import (
	"context"
	"encoding/json"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/source/process"
	"github.com/pollkeeper/pollkeeper/spec"
)

// TimeLimit bounds one call of a sink.
const TimeLimit = 5 * time.Minute

// ErrRejected marks an error that blames the events, and not the sink.
var ErrRejected = process.ErrRejected

// Sink is a place on the worker that takes events, pokes and results. It is safe for concurrent use.
type Sink interface {
	// Deliver takes one or more of a watch's events, in order. It returns an error unless it took them all.
	Deliver(ctx context.Context, watch string, events []spec.Event) error
	// Poke says that a watch's inbox has events.
	Poke(ctx context.Context, poke spec.Poke) error
	// OpenResult starts to collect the result of the wait with this ID. The caller closes it.
	OpenResult(wait string) (*Result, error)
	// IgnoresRepeats reports whether an event that is delivered again has no effect.
	IgnoresRepeats() bool
}

// EventsEnvelope returns the JSON that webhooks and commands get, with no newline.
func EventsEnvelope(events []spec.Event, now time.Time) []byte {
	data := append(make([]byte, 0, sizeOf(events)), `{"events":[`...)
	for i, event := range events {
		if i > 0 {
			data = append(data, ',')
		}
		data = inbox.AppendLine(data, event)
		data = data[:len(data)-1]
	}
	return envelope("pollkeeper.events", now, append(data, "]}"...))
}

// PokeEnvelope returns the JSON of a poke, with no newline.
func PokeEnvelope(poke spec.Poke, now time.Time) []byte {
	data, _ := json.Marshal(poke) // It holds only text and numbers, so this cannot fail.
	return envelope("pollkeeper.wake", now, data)
}

func envelope(kind string, now time.Time, data []byte) []byte {
	out := inbox.AppendString(append(make([]byte, 0, len(data)+128), `{"type":`...), kind)
	out = now.UTC().Truncate(time.Millisecond).AppendFormat(append(out, `,"timestamp":"`...), time.RFC3339Nano)
	return append(append(append(out, `","data":`...), data...), '}')
}

// sizeOf is about how many bytes the events' lines take.
func sizeOf(events []spec.Event) (size int) {
	for _, e := range events {
		size += len(e.ID) + len(e.Watch) + len(e.Key) + len(e.Item) + 100
	}
	return size
}
