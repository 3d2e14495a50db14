package cli

import (
	"context"
	"iter"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestEventsThatAreReadAgainArePrintedOnce(t *testing.T) {
	var stdout, stderr strings.Builder
	printer := eventPrinter{app: newApp(Program{Stdout: &stdout, Stderr: &stderr})}
	for _, ids := range []string{"x-8 x-9", "x-8", "", "x-9 x-10 y-11"} {
		var events []spec.Event
		for id := range strings.FieldsSeq(ids) {
			events = append(events, spec.Event{ID: id})
		}
		require.NoError(t, printer.print(t.Context(), events...))
	}
	assert.Equal(t, []string{"x-8", "x-9", "x-10", "y-11"}, regexp.MustCompile(`[xy]-\d+`).FindAllString(stdout.String(), -1))
}

func TestOnlySilenceEndsALongRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slow = connect.CallTimeout - time.Second
		read := func(ctx context.Context) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) {
				for i, gap := range []time.Duration{slow, slow, slow, time.Hour} {
					if !yield(i, times.Sleep(ctx, gap)) {
						return
					}
				}
			}
		}
		var errs []error
		for _, err := range whileAnswered(t.Context(), "w", read) {
			errs = append(errs, err)
			time.Sleep(time.Hour) // a slow reader
		}
		assert.Equal(t, []error{nil, nil, nil}, errs[:3])
		assert.ErrorIs(t, errs[3], errUnanswered)
	})
}
