package sink

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// PokeEnvelope returns the JSON of a poke, with no newline.
func PokeEnvelope(poke spec.Poke, now time.Time) []byte {
	data, _ := json.Marshal(poke) // text and numbers
	return envelope("pollkeeper.wake", now, data)
}

func pokeLine(poke spec.Poke) []byte { return append(PokeEnvelope(poke, time.Now()), '\n') }

func (c *command) Poke(ctx context.Context, poke spec.Poke) error {
	return c.run(ctx, bytes.NewReader(pokeLine(poke)))
}

func (f *file) Poke(ctx context.Context, poke spec.Poke) error {
	return f.locked(ctx, func(out *os.File) error {
		size, err := mendEnd(out)
		if err != nil {
			return err
		}
		return appendWhole(out, size, pokeLine(poke))
	})
}

// Poke implements Sink.
func (f Func) Poke(ctx context.Context, poke spec.Poke) error {
	return f.call(ctx, Delivery{Watch: poke.Watch, Poke: &poke})
}
