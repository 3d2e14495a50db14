package judge

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func soundWait() Run {
	start := time.Unix(1000, 0)
	return Run{
		ID: "job", Kind: spec.KindWait, Cost: 0.1, Confirmations: 2,
		Budget:   spec.Budget{Time: spec.Duration(time.Minute), Polls: 2, Requests: 3, Cost: 0.3},
		Endings:  []string{"satisfied/state", "target_failed/state"},
		Requests: []Request{{At: start, Fault: Reset}, {At: start, State: Passed}, {At: start.Add(time.Minute), State: Passed}},
		Receipt: &spec.Receipt{
			Outcome: spec.Satisfied, Reason: spec.ReasonState, StartedAt: start, Output: []byte(`"job"`),
			Spent: spec.Spent{Polls: 2, Requests: 3, Cost: 0.3, Exact: true},
		},
	}
}

func line(id, key string, revision int) string {
	return fmt.Sprintf(`{"id":%q,"watch":"feed","key":%q,"item":{"id":%[2]q,"revision":%d}}`+"\n", id, key, revision)
}

func watchWith(sink string) Run {
	run := Run{ID: "feed", Kind: spec.KindWatch, Endings: []string{"cancelled/requested"}, Records: map[string]int{"a": 3, "b": 1}, Sink: []byte(sink)}
	run.Receipt = &spec.Receipt{Outcome: spec.Cancelled, Reason: spec.ReasonRequested, Feed: &spec.Feed{Delivered: run.lines()}}
	return run
}

func broken(run Run) (rules []Rule) {
	for _, violation := range Check(run, time.Second) {
		rules = append(rules, violation.Rule)
	}
	return rules
}

func TestWaits(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Run)
		want   []Rule
	}{
		"budgets spent exactly":        {func(*Run) {}, nil},
		"two jobs":                     {func(r *Run) { r.Requests[0].Started, r.Requests[1].Started = true, true }, []Rule{StartedTwice}},
		"a job that is not named":      {func(r *Run) { r.Requests[0].Started = true }, []Rule{LostJob}},
		"an abandon that was not sent": {func(r *Run) { r.Receipt.Job = &spec.Job{Abandoned: true} }, []Rule{LostJob}},
		"an abandon after success":     {func(r *Run) { r.Requests[0].Method = "DELETE" }, []Rule{WrongOutcome}},
		"an upper bound":               {func(r *Run) { r.Requests, r.Receipt.Spent.Exact = r.Requests[1:], false }, nil},
		"a confirmation short":         {func(r *Run) { r.Requests[1].State = "running" }, []Rule{FalseSuccess}},
		"never passed":                 {func(r *Run) { r.Confirmations, r.Requests[1].State, r.Requests[2].State = 0, "", "" }, []Rule{FalseSuccess}},
		"another job's output":         {func(r *Run) { r.Receipt.Output = []byte(`"other"`) }, []Rule{FalseSuccess}},
		"never failed":                 {func(r *Run) { r.Receipt.Outcome = spec.TargetFailed }, []Rule{WrongOutcome}},
		"an ending off the script":     {func(r *Run) { r.Receipt.Outcome = spec.HandedOff }, []Rule{WrongOutcome}},
		"exact, but too high":          {func(r *Run) { r.Requests = r.Requests[1:] }, []Rule{Overspent}},
		"inexact, but too low":         {func(r *Run) { r.Receipt.Spent = spec.Spent{Polls: 2, Requests: 2, Cost: 0.2} }, []Rule{Overspent}},
		"a poll not counted":           {func(r *Run) { r.Receipt.Spent.Polls = 1 }, []Rule{Overspent}},
		"several answers to a poll":    {func(r *Run) { r.Receipt.Spent.Polls, r.Paged = 1, true }, nil},
		"a held request made again":    {func(r *Run) { r.Receipt.Spent.Polls, r.Requests[1].Held = 1, true }, nil},
		"a cost not counted":           {func(r *Run) { r.Receipt.Spent.Cost = 0.2 }, []Rule{Overspent}},
		"over the polls":               {func(r *Run) { r.Budget.Polls = 1 }, []Rule{Overspent}},
		"over the requests":            {func(r *Run) { r.Budget.Requests = 2 }, []Rule{Overspent}},
		"over the cost":                {func(r *Run) { r.Budget.Cost = 0.29 }, []Rule{Overspent}},
		"in transit at the deadline":   {func(r *Run) { r.Budget.Time -= spec.Duration(time.Second) }, nil},
		"after the deadline":           {func(r *Run) { r.Budget.Time -= spec.Duration(2 * time.Second) }, []Rule{Overspent}},
		"a late last look":             {func(r *Run) { r.Abandons, r.Budget.Time = true, spec.Duration(time.Second) }, nil},
		"a late poll before it": {func(r *Run) {
			r.Abandons, r.Budget.Time, r.Requests[1].At = true, spec.Duration(time.Second), r.Requests[2].At
		}, []Rule{Overspent}},
		"stuck": {func(r *Run) { r.Receipt, r.Crashes = nil, []string{"non-determinism"} }, []Rule{WorkflowCrash, NoReceipt}},
	} {
		run := soundWait()
		c.change(&run)
		assert.Equal(t, c.want, broken(run), name)
	}
}

func TestOnlyTheLastLookAndTheAbandonMayBeLate(t *testing.T) {
	look, cut, abandon := Request{Method: "GET"}, Request{Method: "GET", Fault: CutBody}, Request{Method: "DELETE"}
	for name, c := range map[string]struct {
		late    []Request
		allowed bool
	}{
		"a last look":             {[]Request{look}, true},
		"several tries of each":   {[]Request{cut, {Method: "GET", Held: true}, look, abandon, abandon}, true},
		"a poll before the look":  {[]Request{look, look, abandon}, false},
		"a poll that was retried": {[]Request{cut, look, look, abandon}, false},
		"a slow poll":             {[]Request{{Method: "GET", Fault: SlowBody}, look}, false},
		"a submit":                {[]Request{{Method: "POST"}, abandon}, false},
		"a submit that failed":    {[]Request{{Method: "POST", Fault: Reset}, look}, false},
	} {
		run := soundWait()
		run.Requests = c.late
		for n := range run.Requests {
			run.Requests[n].At = run.Receipt.StartedAt.Add(time.Hour)
		}
		assert.Positive(t, run.PastDeadline(), "%s, with no abandon in the spec", name)
		run.Abandons = true
		assert.Equal(t, c.allowed, run.PastDeadline() == 0, name)
	}
}

func TestAFreezeExcusesOnlyTheRequestInFlight(t *testing.T) {
	at := func(second int) time.Time {
		return soundWait().Receipt.StartedAt.Add(time.Duration(second) * time.Second)
	}
	for name, c := range map[string]struct {
		worker   string
		from, to int
		requests [2]int // the deadline is at 60
		want     []Rule
	}{
		"it arrives on waking":            {"a", 55, 75, [2]int{50, 75}, nil},
		"a second one follows":            {"a", 55, 75, [2]int{75, 76}, []Rule{Overspent}},
		"it arrives well after waking":    {"a", 55, 75, [2]int{50, 77}, []Rule{Overspent}},
		"the other worker froze":          {"b", 55, 75, [2]int{50, 75}, []Rule{Overspent}},
		"the deadline had already passed": {"a", 62, 75, [2]int{50, 75}, []Rule{Overspent}},
	} {
		run := soundWait()
		run.Freezes = []Freeze{{c.worker, at(c.from), at(c.to)}}
		for n, second := range c.requests {
			run.Requests[n+1].Worker, run.Requests[n+1].At = "a", at(second)
		}
		assert.Equal(t, c.want, broken(run), name)
	}
}

func TestAFreezeMayLoseOneResponse(t *testing.T) {
	for polls, want := range map[int][]Rule{1: nil, 0: {Overspent}} {
		run := soundWait()
		run.Receipt.Spent.Polls, run.Requests[1].At = polls, run.Requests[2].At
		run.Freezes = []Freeze{{From: run.Requests[2].At, To: run.Requests[2].At.Add(time.Minute)}}
		assert.Equal(t, want, broken(run), "%d polls", polls)
	}
}

func TestSinks(t *testing.T) {
	whole := line("1", "a", 1) + line("2", "b", 1) + line("3", "a", 3)
	for name, c := range map[string]struct {
		sink    string
		want    []Rule
		drained bool
	}{
		"a revision between polls is not owed": {whole, nil, true},
		"a record lost":                        {line("1", "a", 3), []Rule{LostItem}, false},
		"an edit lost":                         {line("1", "a", 2) + line("2", "b", 1), []Rule{LostItem}, false},
		"an ID twice":                          {line("1", "a", 3) + line("1", "b", 1), []Rule{Repeat}, true},
		"a revision twice":                     {whole + line("4", "b", 1), []Rule{Repeat}, true},
		"out of order":                         {whole + line("4", "a", 2), []Rule{BadEvent}, true},
		"an unknown record":                    {whole + line("4", "c", 1), []Rule{BadEvent}, true},
		"half a line":                          {whole + `{"id":"4`, []Rule{BadEvent}, true},
	} {
		assert.Equal(t, c.want, broken(watchWith(c.sink)), name)
		assert.Equal(t, c.drained, watchWith(c.sink).Drained(), name)
	}
	for feed, want := range map[spec.Feed][]Rule{{Delivered: 2, Pending: 1}: nil, {Delivered: 2}: {BadEvent}, {Delivered: 4}: {BadEvent}} {
		run := watchWith(whole)
		run.Receipt.Feed = &feed
		assert.Equal(t, want, broken(run), "%+v", feed)
	}
}

func TestSinksOfMisleadingFeeds(t *testing.T) {
	whole := line("1", "a", 3) + line("2", "b", 1)
	pushed := func(r *Run) { r.Pushed = true }
	shared := func(warning string) func(*Run) {
		return func(r *Run) { r.SharedKey, r.Receipt.Warnings = "b", []string{warning} }
	}
	for name, c := range map[string]struct {
		change  func(*Run)
		sink    string
		want    []Rule
		drained bool
	}{
		"a deleted record is not owed":  {func(r *Run) { r.Deleted = []string{"b"} }, line("1", "a", 3), nil, true},
		"its neighbour is":              {func(r *Run) { r.Deleted = []string{"b"} }, line("1", "b", 1), []Rule{LostItem}, false},
		"a late push has the last word": {pushed, whole + line("3", "a", 2), []Rule{StaleItem}, false},
		"a late push is corrected":      {pushed, whole + line("3", "a", 2) + line("4", "a", 3), nil, true},
		"a correction reuses an ID":     {pushed, whole + line("3", "a", 2) + line("1", "a", 3), []Rule{Repeat}, true},
		"a shared key is named":         {shared("two items have the key b"), whole, nil, true},
		"a shared key is not named":     {shared("two items have one key"), whole, []Rule{NoWarning}, true},
	} {
		run := watchWith(c.sink)
		c.change(&run)
		assert.Equal(t, c.want, broken(run), name)
		assert.Equal(t, c.drained, run.Drained(), name)
	}
}

func TestARunInWhichLittleHappenedFails(t *testing.T) {
	tally := Tally{}
	tally.Add(soundWait())
	tally.Add(watchWith(line("1", "a", 3)))
	assert.Equal(t, Tally{Requests: 3, "fault: reset": 1, "satisfied/state": 1, "cancelled/requested": 1, Inexact: 1, Records: 2, Edited: 1, Events: 1}, tally)
	assert.Equal(t, []Violation{{LittleHappened, "fault: 429", "0, and 1 are needed"}}, tally.Shortfalls(Tally{Requests: 3, RateLimit.Name(): 1}))
}
