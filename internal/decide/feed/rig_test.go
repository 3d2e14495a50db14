package feed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const home = "https://api.test/list"

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// rig does a workflow's part: it makes each request, steps the feed and empties the inbox.
type rig struct {
	*Feed
	t     require.TestingT
	spec  spec.Watch
	now   time.Time
	spend meter.Meter
	stats Stats
	runs  int

	release1 bool // it decides as release 1 did
}

func parse(t require.TestingT, fields string) spec.Watch {
	parsed, err := spec.ParseAs(spec.KindWatch, []byte("url: "+home+"\n"+fields))
	require.NoError(t, err)
	return parsed.(spec.Watch).WithDefaults()
}

func newRig(t require.TestingT, fields string) *rig {
	r := &rig{Feed: &Feed{Epoch: "run0"}, t: t, spec: parse(t, fields), now: noon, spend: meter.Meter{StartedAt: noon}}
	if newStoredLedger != nil {
		r.Keys, r.spec.Store = newStoredLedger(), true
	} else if r.spec.Store {
		r.Keys = new(ledger.Memory)
	}
	return r
}

func (r *rig) request() Task { return r.Cursor.Task(&r.spec, r.now) }

func (r *rig) answer(raw source.Response) StepResult {
	request := r.request()
	raw.URL = cmp.Or(raw.URL, request.URL)
	attempt, page := Read(&r.spec, request, raw, r.now)
	take := r.Step
	if r.release1 {
		take = r.StepAsRelease1
	}
	step, err := take(&r.spec, &r.spend, &r.stats, Exchange{Request: request, Attempt: attempt, Page: page}, r.now)
	require.NoError(r.t, err)
	r.Commit()
	return step
}

func rawItems(item string) []json.RawMessage { return []json.RawMessage{[]byte(item)} }

func (r *rig) push(item string) PushResult {
	items, err := ReadPushed(&r.spec, rawItems(item))
	require.NoError(r.t, err)
	if r.release1 {
		items.Release = 0
	}
	result, err := r.Push(&r.spec, &r.stats, items, r.now)
	require.NoError(r.t, err)
	if result.Unordered {
		r.Recheck(result.Earliest)
	}
	return result
}

// serve answers with each body in turn, a second apart, and returns the last step.
func (r *rig) serve(bodies ...string) (step StepResult) {
	for _, body := range bodies {
		step = r.answer(source.Response{Status: 200, Body: []byte(body)})
		r.now = r.now.Add(time.Second)
	}
	return step
}

func (r *rig) restart() {
	r.runs++
	restored, err := Restore(r.Checkpoint(&r.spec), &r.spec, fmt.Sprint("run", r.runs), SameURL)
	require.NoError(r.t, err)
	restored.Keys, r.Feed = r.Keys, restored
}

func (r *rig) take() (taken []spec.Event) {
	for events, err := range r.Inbox.Events("w", 0) {
		require.NoError(r.t, err)
		taken = append(taken, events...)
	}
	r.Inbox.Ack(r.Inbox.Numbered)
	return taken
}

// sent takes the pending events, as +key for a new item, ~key for an updated one and -key for a deleted one.
func (r *rig) sent() string {
	var words []string
	for _, event := range r.take() {
		words = append(words, map[spec.Change]string{spec.ChangeNew: "+", spec.ChangeUpdated: "~", spec.ChangeDeleted: "-"}[event.Change]+event.Key)
	}
	return strings.Join(words, " ")
}

// page turns words into a body: "a" is an item, "a=2" has a value, "a@-3" was updated 3 minutes before noon,
// ">c" is the next cursor and "^r" is where to resume.
func page(words string) string {
	var items []string
	fields := ""
	for _, word := range strings.Fields(words) {
		rest, minutes, timed := strings.Cut(word, "@")
		id, value, _ := strings.Cut(rest, "=")
		switch offset, _ := time.ParseDuration(minutes + "m"); {
		case word[0] == '>':
			fields += fmt.Sprintf(`"next": %q, `, word[1:])
		case word[0] == '^':
			fields += fmt.Sprintf(`"resume": %q, `, word[1:])
		case timed:
			items = append(items, fmt.Sprintf(`{"id": %q, "v": %q, "t": %d}`, id, value, noon.Add(offset).Unix()))
		default:
			items = append(items, fmt.Sprintf(`{"id": %q, "v": %q}`, id, value))
		}
	}
	return fmt.Sprintf(`{%s"items": [%s]}`, fields, strings.Join(items, ", "))
}

// pages serves pages that are written as words and parted by "|".
func (r *rig) pages(text string) (step StepResult) {
	for words := range strings.SplitSeq(text, "|") {
		step = r.serve(page(words))
	}
	return step
}
