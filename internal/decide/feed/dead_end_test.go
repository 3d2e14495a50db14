package feed

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/spec"
)

const promising = "page: {style: cursor, param: c, next: .next, more: .more}\n"

func TestMoreWithNoNextPageIsWarnedOf(t *testing.T) {
	for body, want := range map[string][]string{
		`{"items": [{"id": 1}], "more": true, "nxt": "2"}`:  {paging.DeadEndWarning},
		`{"items": [{"id": 1}], "more": 1}`:                 {paging.DeadEndWarning},
		`{"items": [{"id": 1}], "more": true, "next": "2"}`: nil,
		`{"items": [{"id": 1}], "more": false}`:             nil,
		`{"items": [{"id": 1}]}`:                            nil,
	} {
		r := newRig(t, list+promising)
		assert.Equal(t, want, r.serve(body).Warnings, body)
		assert.Len(t, r.take(), 1, body)
	}
}

func TestADeadEndFailsThePollUntilOneIsComplete(t *testing.T) {
	first, deadEnd := page("b@-1 >x"), `{"more": true, `+page("a@-2")[1:]
	r := newRig(t, timed+promising+newest)
	step := r.serve(first, deadEnd)
	assert.True(t, step.PollFailed)
	assert.Nil(t, step.Ending)
	assert.Equal(t, "+a +b", r.sent())
	assert.Zero(t, r.Cursor.Watermark)

	failingSince := r.spend.FailingSince
	require.NotZero(t, failingSince)
	r.serve(first, deadEnd, first)
	assert.Equal(t, failingSince, r.spend.FailingSince, "a first page that is answered is no recovery")
	r.pages("a@-2")
	assert.Zero(t, r.spend.FailingSince)
	assert.NotZero(t, r.Cursor.Watermark)

	ending := newRig(t, timed+promising+"once: true").serve(deadEnd).Ending
	require.NotNil(t, ending)
	assert.Equal(t, spec.ReasonPaginationStuck, ending.Reason)
}

func TestAWatchFromNowStopsLearningAtADeadEnd(t *testing.T) {
	r := newRig(t, list+promising+"start: now")
	r.serve(`{"more": true, "items": [{"id": "a"}]}`, `{"more": true, "items": [{"id": "b"}, {"id": "a"}]}`)
	assert.Equal(t, "+b", r.sent())
}

func TestAWalkThatFindsNothingIsSuspended(t *testing.T) {
	for _, items := range []string{"", "a"} {
		r := newRig(t, list+cursors+newest+"once: true")
		r.pages("a >first")
		for i := range 200 {
			step := r.pages(fmt.Sprint(items, " >c", i))
			require.Nil(t, step.Ending)
			require.Equal(t, i%100 == 99, step.Suspended, i)
			require.Equal(t, !step.Suspended, r.spend.InPoll)
			if step.Suspended {
				assert.Contains(t, step.Warnings, paging.SuspendedWarning)
				assert.Equal(t, fmt.Sprint(home, "?c=c", i), r.request().URL)
			}
		}
		assert.Equal(t, "+a", r.sent())
		assert.Equal(t, spec.Satisfied, r.pages("b").Ending.Outcome)
	}
}

func TestAWatchFromNowStopsLearningAtASuspendedWalk(t *testing.T) {
	r := newRig(t, list+cursors+"start: now")
	for i := range 100 {
		r.pages(fmt.Sprint(">c", i))
	}
	r.pages("a >more")
	assert.Equal(t, "+a", r.sent())
}
