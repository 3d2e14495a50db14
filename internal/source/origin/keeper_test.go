package origin

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
)

// fakeStore has one origin's state, and counts its transactions.
type fakeStore struct {
	clock         *stillClock
	state         State
	err           error
	reads, writes int
	warnings      []error
}

func (f *fakeStore) Read(context.Context, string) (State, time.Time, error) {
	f.reads++
	return f.state, f.clock.now, f.err
}

func (f *fakeStore) Update(_ context.Context, _ string, change func(*State, time.Time)) error {
	if f.writes++; f.err == nil {
		change(&f.state, f.clock.now)
	}
	return f.err
}

func newSharedGate(limits Limits) (*Gate, *fakeStore) {
	store := &fakeStore{clock: &stillClock{now: time.Unix(1e9, 0)}}
	warn := func(_ context.Context, _ string, err error) { store.warnings = append(store.warnings, err) }
	limits.Shared = true
	return New(map[string]Limits{api: limits}, store.clock, Sharing{store, warn}), store
}

var twoASecond = Rate{Count: 2, Per: time.Second}

func TestTransactionsForOneRequest(t *testing.T) {
	for name, c := range map[string]struct {
		limits        Limits
		reads, writes int
	}{
		"pacing only": {Limits{}, 1, 0},
		"a breaker":   {Limits{Failures: 5}, 2, 0},
		"a rate":      {Limits{Rate: twoASecond}, 0, 1},
		"both":        {Limits{Rate: twoASecond, Failures: 5}, 1, 1},
	} {
		g, store := newSharedGate(c.limits)
		permitted(t, g, plain).Done(Answered, "")
		assert.Equal(t, [2]int{c.reads, c.writes}, [2]int{store.reads, store.writes}, name)
	}
}

func TestAStoreThatIsDownHoldsOnlyItsOrigins(t *testing.T) {
	g, store := newSharedGate(Limits{Rate: twoASecond})
	for err, want := range map[error]string{errors.New("disk is full"): "store failed: disk is full", context.DeadlineExceeded: "did not answer in time"} {
		store.err = err
		held := refused(t, g, plain)
		assert.True(t, held.Outage)
		assert.Positive(t, held.Hold)
		assert.Contains(t, held.Cause, want)
	}
	permitted(t, g, Claim{Caller: Caller{Origin: "https://other.test"}})
	store.err = nil
	permitted(t, g, plain)

	ctx, cancel := context.WithCancel(t.Context())
	store.clock.meanwhile = cancel
	_, held := g.Enter(ctx, plain)
	assert.Equal(t, meter.Attempt{Result: meter.Interrupted, Unsent: true}, held)
}

func TestAPauseThatWasNotWrittenHoldsThisWorker(t *testing.T) {
	g, store := newSharedGate(Limits{})
	store.err = errors.New("disk is full")
	g.Pause(t.Context(), plain.Caller, store.clock.now, time.Minute, "Retry-After")
	require.Equal(t, []error{store.err}, store.warnings)
	store.err = nil
	assert.Equal(t, time.Minute, refused(t, g, Claim{Caller: plain.Caller, RunTime: store.clock.Now}).Pause)
}

func TestARequestThatWaitedSeesAnotherWorkersPause(t *testing.T) {
	g, store := newSharedGate(Limits{Rate: twoASecond})
	permitted(t, g, plain)
	now := store.clock.now
	store.clock.meanwhile = func() { store.state.addPause("", pause{now.Add(time.Minute), "Retry-After"}, now) }
	assert.Equal(t, time.Minute, refused(t, g, reserved).Pause)
}

func TestRequestsThatAStallHeldAreSpacedAgain(t *testing.T) {
	limits, now := Limits{Rate: twoASecond, Shared: true}, time.Unix(1e9, 0)
	var s State
	turns := make([]turn, 4)
	for i := range turns {
		turns[i] = s.advance(limits, plain.Caller, turn{stage: spacing}, time.Hour, now)
	}
	for i, waiting := range turns[1:] {
		assert.Equal(t, time.Duration(i)*500*time.Millisecond, s.advance(limits, plain.Caller, waiting, time.Hour, now.Add(5*time.Second)).wait)
	}
}
