package feed

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const expands = `expand: {url: '"/items/\(.id | @uri)"'}` + "\n"

// expand makes a round of requests, and returns the keys that it asked for.
func (r *rig) expand(respond func(url string) source.Response) (step StepResult, asked string) {
	round, err := r.Expansion.Round()
	require.NoError(r.t, err)
	items, err := round.Items()
	require.NoError(r.t, err)
	var attempts []meter.Attempt
	var results []Expanded
	var missing []int64
	for _, item := range items {
		url, err := item.URL(&r.spec, func(string) bool { return false })
		require.NoError(r.t, err)
		attempt, result := item.Unfetched(&r.spec)
		if url != "" {
			attempt, result = item.Read(&r.spec, respond(url), r.now)
		}
		if attempts, asked = append(attempts, attempt), asked+item.Key(); result != nil {
			results = append(results, *result)
		} else if attempt.Result == meter.Deferred {
			missing = append(missing, item.Number)
		}
	}
	gravest, others := meter.Gravest(attempts)
	step, err = r.Step(&r.spec, &r.spend, &r.stats, Exchange{Attempt: gravest, Fetched: &Fetched{Items: round.Fit(&r.spec, results), Missing: missing, Others: others}}, r.now)
	require.NoError(r.t, err)
	r.Commit()
	return step, asked
}

// details answers with a status for the keys in failing, and otherwise with a body.
func details(status int, failing, body string) func(string) source.Response {
	return func(url string) source.Response {
		if strings.Contains(failing, strings.TrimPrefix(url, "https://api.test/items/")) {
			return source.Response{Status: status}
		}
		return source.Response{Status: 200, Body: []byte(body)}
	}
}

func TestExpandedItemsGoOutInOrderAndAreFetchedOnce(t *testing.T) {
	r := newRig(t, list+expands+"once: true\nupdated: .t\nselect: '[.n, $listed.id]'")
	assert.Nil(t, r.pages("a@-1 b@-1 c@-1").Ending, "the poll is not over")
	assert.Empty(t, r.sent())
	step, asked := r.expand(details(503, "b", `{"n": 1}`))
	assert.Equal(t, []string{"abc", "+a"}, []string{asked, r.sent()})
	assert.NotNil(t, step.Failure)
	assert.Zero(t, r.Cursor.Watermark)

	r.restart()
	step, asked = r.expand(details(0, "", `{"n": 2}`))
	events := r.take()
	require.Len(t, events, 2)
	assert.Equal(t, []string{"b", `[2,"b"]`, `[1,"c"]`}, []string{asked, string(events[0].Item), string(events[1].Item)})
	assert.Equal(t, spec.Satisfied, step.Ending.Outcome)
	assert.Equal(t, []int{1, 5}, []int{r.spend.Polls, r.spend.Requests})
	assert.False(t, r.spend.InPoll)
	assert.Equal(t, noon.Add(-time.Minute), r.Cursor.Watermark)
}

func TestAnItemThatIsNotFoundGoesOutAsListedInTheEnd(t *testing.T) {
	for _, respond := range []func(string) source.Response{details(404, "a", ""), details(410, "a", ""), details(0, "", "null"), details(0, "", "")} {
		r := newRig(t, list+expands+"select: .title")
		r.pages("a")
		r.now = noon.Add(time.Hour) // the time counts from the first try
		var step StepResult
		for tries := 0; r.Expansion.Waiting() > 0; tries++ {
			require.Less(t, tries, 8)
			r.now = times.Latest(r.now, r.spend.NotBefore)
			step, _ = r.expand(respond)
			assert.Nil(t, step.Failure)
		}
		assert.Equal(t, noon.Add(time.Hour+30*time.Second), r.now)
		assert.Contains(t, step.Warnings[0], `"a" within 30s, so it is sent as listed`)
		assert.JSONEq(t, `{"id": "a", "v": ""}`, string(r.take()[0].Item))
	}
}

func TestAnItemThatSelectDropsOnceFetchedIsNotFetchedAgainNorDeleted(t *testing.T) {
	r := newRig(t, deletions+expands+"select: select(.keep)")
	for _, poll := range []struct{ list, body, want string }{
		{"a b", `{"keep": false}`, ""}, {"a b c", `{"keep": true}`, "+c"}, {"a=2 c", `{"keep": true}`, "+a"}, {"a=3 c", `{"keep": false}`, ""},
		{"c", "", ""}, {"c", "", "-a"},
	} {
		r.Cursor.Cached = nil
		if r.pages(poll.list); poll.body != "" {
			r.expand(details(0, "", poll.body))
		}
		require.Zero(t, r.Expansion.Waiting())
		assert.Equal(t, poll.want, r.sent(), poll.list)
		r.restart()
	}
}

func TestADroppedItemStaysKnownInACheckpoint(t *testing.T) {
	r := newRig(t, list+expands+"select: empty")
	r.pages("a")
	r.expand(details(0, "", "1"))
	r.restart()
	r.pages("a b")
	assert.Equal(t, 1, r.Expansion.Waiting())
}

func TestWhereAnItemMayBeFetchedFrom(t *testing.T) {
	w := parse(t, list+"expand: {url: .}")
	for item, want := range map[any]string{
		"a%2Fb?x=1": "https://api.test/a%2Fb?x=1", nil: "", "https://listed.test/1": "https://listed.test/1",
		"https://other.test/1": "neither the polled origin", "//other.test/1": "neither the polled origin", "file:///etc/hosts": "expand.url failed", 7: "expand.url gave",
		"/items/../detail": "another resource", "..": "another resource", "/a..b/?x=/../": "https://api.test/a..b/?x=/../",
	} {
		url, err := ExpandURL(&w, item, func(origin string) bool { return origin == "https://listed.test" })
		if err != nil {
			require.ErrorContains(t, err, want)
			require.False(t, want == "" || strings.HasPrefix(want, "https:"), err)
		} else {
			assert.Equal(t, want, url)
		}
	}
}

func TestAnItemsURLMayNotLackAPart(t *testing.T) {
	w := parse(t, list+`expand: {url: '"/items/" + .id'}`)
	_, err := ExpandURL(&w, map[string]any{"name": "7"}, func(string) bool { return false })
	assert.ErrorContains(t, err, `missing or empty; the listed item is an object with the keys "name"`)
}

func TestARoundsResultsFitACheckpoint(t *testing.T) {
	result := func(number int64, kib int) Expanded { return Expanded{Number: number, Record: make([]byte, kib<<10)} }
	for name, row := range map[string]struct {
		store   bool
		round   Round
		results []Expanded
		want    []int64
	}{
		"in order":       {false, Round{}, []Expanded{result(2, 150), result(1, 200), result(3, 100)}, []int64{1, 2}},
		"behind a gap":   {false, Round{}, []Expanded{result(2, 100), result(3, 100), result(4, 20)}, []int64{2, 4}},
		"the first fits": {false, Round{Done: []int64{2}, AheadBytes: 128 << 10}, []Expanded{result(1, 256), result(3, 1)}, []int64{1}},
		"in a store":     {true, Round{}, []Expanded{result(2, 900), result(3, 900)}, []int64{2, 3}},
	} {
		row.round.Listed = inbox.Batch{First: 1}
		var numbers []int64
		for _, kept := range row.round.Fit(&spec.Watch{Store: row.store}, row.results) {
			numbers = append(numbers, kept.Number)
		}
		assert.Equal(t, row.want, numbers, name)
	}
}

func TestAPushStaysBehindItemsThatAnEarlierSpecLeftToExpand(t *testing.T) {
	r := newRig(t, list+expands)
	r.pages("a")
	r.spec = parse(t, list)
	r.push(`{"id": "b"}`)
	assert.Empty(t, r.sent())
	assert.Equal(t, 2, r.Expansion.Waiting())
}

func TestSelectSeesAnItemOnceWhenASpecLosesItsExpand(t *testing.T) {
	r := newRig(t, list+expands)
	r.pages("a")
	r.spec = parse(t, list+"select: 'select(.id) | {name: .id}'")
	r.push(`{"id": "b"}`)
	r.push(`{"id": "c"}`)
	r.expand(nil)
	var items []string
	for _, event := range r.take() {
		items = append(items, string(event.Item))
	}
	assert.Equal(t, []string{`{"name":"a"}`, `{"name":"b"}`, `{"name":"c"}`}, items)
	assert.Empty(t, r.Expansion.Selected)
}

func TestLargeItemsAreFetchedFewerAtATimeWithoutAStore(t *testing.T) {
	w := parse(t, list+expands)
	assert.Equal(t, []int{4, 2, 1}, []int{Round{}.Concurrency(&w), Round{Largest: 100 << 10}.Concurrency(&w), Round{Largest: 300 << 10}.Concurrency(&w)})
}

func TestAFetchedItemMayHaveErrorsOfItsOwn(t *testing.T) {
	r := newRig(t, post+expands+"body: '{}'")
	r.pages("a")
	r.expand(details(0, "", `{"data": {}, "errors": ["row 3 was bad"]}`))
	assert.Equal(t, "+a", r.sent())
}
