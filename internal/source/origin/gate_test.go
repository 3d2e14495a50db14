package origin

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
)

const api = "https://api.test"

var (
	plain    = Claim{Caller: Caller{Origin: api}}
	reserved = Claim{Caller: Caller{Origin: api}, Reserved: true}
)

// stillClock does not move for a sleeper, as if all requests came at once.
type stillClock struct {
	now       time.Time
	slept     time.Duration
	meanwhile func()
}

func (c *stillClock) Now() time.Time { return c.now }

func (c *stillClock) Sleep(_ context.Context, d time.Duration) {
	c.slept = d
	if c.meanwhile != nil {
		c.meanwhile()
	}
}

func (c *stillClock) advance(d time.Duration) { c.now = c.now.Add(d) }

func newGate(t *testing.T, rate string, limits Limits) (*Gate, *stillClock) {
	if rate != "" {
		var err error
		limits.Rate, err = ParseRate(rate)
		require.NoError(t, err)
	}
	clock := &stillClock{now: time.Unix(1e9, 0)}
	return New(map[string]Limits{api: limits}, clock, Sharing{}), clock
}

func permitted(t *testing.T, g *Gate, r Claim) *Permit {
	t.Helper()
	permit, held := g.Enter(t.Context(), r)
	require.NotNil(t, permit, "%+v", held)
	return permit
}

func refused(t *testing.T, g *Gate, r Claim) meter.Attempt {
	t.Helper()
	permit, held := g.Enter(t.Context(), r)
	require.Nil(t, permit)
	require.Equal(t, meter.Deferred, held.Result)
	require.True(t, held.Unsent)
	return held
}

func TestParseRate(t *testing.T) {
	for text, perSecond := range map[string]float64{"10/s": 10, "120 / m": 2, "7200/h": 2, "0.5/s": 0.5, "300/5m": 1} {
		r, err := ParseRate(text)
		require.NoError(t, err, text)
		assert.Equal(t, perSecond, r.Count/r.Per.Seconds(), text)
	}
	for _, text := range []string{"10", "0/s", "-1/s", "1/0s", "1/week", "/s"} {
		_, err := ParseRate(text)
		assert.ErrorContains(t, err, "such as 10/s", text)
	}
}

func TestTurnsAreGivenInOrder(t *testing.T) {
	g, clock := newGate(t, "2/s", Limits{})
	for i := range 3 {
		permitted(t, g, plain)
		assert.Equal(t, time.Duration(i)*500*time.Millisecond, clock.slept)
	}
	hurried := plain
	hurried.Deadline = clock.now.Add(time.Second)
	assert.False(t, refused(t, g, hurried).Reserved, "a place past the deadline is left for others")
	for i := 3; i < 10; i++ {
		held := refused(t, g, plain)
		assert.Equal(t, time.Duration(i)*500*time.Millisecond, held.Hold)
		assert.True(t, held.Reserved)
		assert.Contains(t, held.Cause, "2/s")
	}
	clock.advance(1500 * time.Millisecond)
	refused(t, g, plain)
	permitted(t, g, reserved)
	permitted(t, g, Claim{Caller: Caller{Origin: "https://other.test"}})
}

func TestBunchedTicketsKeepTheRate(t *testing.T) {
	g, clock := newGate(t, "1/s", Limits{Burst: 2})
	for _, want := range []time.Duration{0, 0, time.Second, 2 * time.Second} {
		permitted(t, g, reserved)
		assert.Equal(t, want, clock.slept)
	}
	assert.Equal(t, 3*time.Second, refused(t, g, reserved).Hold)
}

func TestBreaker(t *testing.T) {
	g, clock := newGate(t, "", Limits{Failures: 2, Recovery: time.Minute})
	for _, verdict := range []Verdict{Failed, Answered, Failed, Inconclusive} {
		permitted(t, g, plain).Done(verdict, "HTTP 503")
	}
	assert.Equal(t, Closed, g.Breakers()[api])
	permitted(t, g, plain).Done(Failed, "HTTP 503")
	held := refused(t, g, plain)
	assert.Equal(t, time.Minute, held.Hold)
	assert.True(t, held.Outage)
	assert.Contains(t, held.Cause, "HTTP 503")
	assert.Equal(t, Open, g.Breakers()[api])

	clock.advance(time.Minute)
	permitted(t, g, plain).Done(Unsent, "")
	probe := permitted(t, g, plain)
	assert.Equal(t, HalfOpen, g.Breakers()[api])
	assert.Equal(t, time.Second, refused(t, g, plain).Hold)
	probe.Done(Failed, "HTTP 502")
	assert.Equal(t, time.Minute, refused(t, g, plain).Hold)

	clock.advance(time.Minute)
	permitted(t, g, plain) // lost
	refused(t, g, plain)
	clock.advance(time.Minute)
	permitted(t, g, plain).Done(Inconclusive, "")
	refused(t, g, plain)
	clock.advance(time.Minute)
	permitted(t, g, plain).Done(Answered, "")
	permitted(t, g, plain)
	assert.Equal(t, Closed, g.Breakers()[api])
}

func TestARequestThatWaitedLooksAgain(t *testing.T) {
	g, clock := newGate(t, "2/s", Limits{Failures: 1, Recovery: time.Minute})
	first := permitted(t, g, plain)
	clock.meanwhile = func() { first.Done(Failed, "HTTP 503") }
	assert.True(t, refused(t, g, reserved).Outage)
}

func TestPausesAreByCredentialAndBounded(t *testing.T) {
	g, clock := newGate(t, "", Limits{})
	ci := Claim{Caller: Caller{api, "ci"}}
	ci.RunTime = clock.Now
	g.Pause(t.Context(), ci.Caller, clock.now, time.Minute, "Retry-After")
	g.Pause(t.Context(), ci.Caller, clock.now, time.Second, "Retry-After")
	assert.Equal(t, time.Minute, refused(t, g, ci).Pause)
	permitted(t, g, plain)
	clock.advance(time.Minute - time.Millisecond)
	clock.meanwhile = func() { clock.advance(clock.slept) }
	permitted(t, g, ci)
	assert.Equal(t, time.Millisecond, clock.slept)

	for i := range maxPauses + 10 {
		g.Pause(t.Context(), Caller{Origin: fmt.Sprint(i)}, clock.now, time.Hour, "Retry-After")
	}
	assert.Equal(t, maxPauses, g.pauses.Len())
}

func TestNewLimitsKeepTheQueueTheBreakerAndThePauses(t *testing.T) {
	t.Run("queue", func(t *testing.T) {
		g, _ := newGate(t, "1/m", Limits{})
		permitted(t, g, plain)
		assert.Equal(t, time.Minute, refused(t, g, plain).Hold)
		g.SetLimits(map[string]Limits{api: {Rate: Rate{Count: 2, Per: time.Minute}}})
		assert.Equal(t, time.Minute, refused(t, g, plain).Hold, "it is third in the queue, at twice the rate")
	})
	t.Run("breaker", func(t *testing.T) {
		g, clock := newGate(t, "", Limits{Failures: 1, Recovery: time.Hour})
		permitted(t, g, plain).Done(Failed, "HTTP 503")
		g.SetLimits(map[string]Limits{api: {Failures: 10, Recovery: time.Minute}})
		assert.Equal(t, time.Minute, refused(t, g, plain).Hold)
		clock.advance(time.Minute)
		permitted(t, g, plain).Done(Answered, "")
		permitted(t, g, plain).Done(Failed, "HTTP 503")
		assert.Equal(t, Closed, g.Breakers()[api], "the new limit counts once it has closed")
	})
	t.Run("a breaker that was removed comes back closed", func(t *testing.T) {
		withBreaker := Limits{Failures: 1, Recovery: time.Hour}
		g, _ := newGate(t, "", withBreaker)
		permitted(t, g, plain).Done(Failed, "HTTP 503")
		g.SetLimits(map[string]Limits{api: {}})
		permitted(t, g, plain).Done(Answered, "")
		g.SetLimits(map[string]Limits{api: withBreaker})
		assert.Equal(t, Closed, g.Breakers()[api])
	})
	t.Run("pause", func(t *testing.T) {
		g, clock := newGate(t, "", Limits{Failures: 1})
		inFlight := permitted(t, g, plain)
		g.Pause(t.Context(), plain.Caller, clock.now, time.Hour, "Retry-After")
		g.SetLimits(nil)
		inFlight.Done(Failed, "HTTP 503")
		assert.Empty(t, g.Breakers())
		assert.Equal(t, time.Hour, refused(t, g, Claim{Caller: plain.Caller, RunTime: clock.Now}).Pause)
	})
}
