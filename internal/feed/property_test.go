package feed

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pollkeeper/pollkeeper/internal/ledger"
	"github.com/pollkeeper/pollkeeper/internal/response"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

var pagings = map[spec.PageStyle]string{
	spec.PageLink: "", spec.PageURL: "next: .url", spec.PageCursor: "next: .next, param: p", spec.PageOffset: "param: p", spec.PageNumber: "param: p",
}

type scenario struct {
	Style  spec.PageStyle
	Sort   string
	Size   int
	Since  bool
	Window time.Duration
	Moves  []move
}

type move struct {
	Do          string
	ID, Minutes int
}

var scenarios = rapid.Custom(func(t *rapid.T) scenario {
	moves := rapid.Custom(func(t *rapid.T) move {
		kinds := []string{"get", "write", "get", "write", "wait", "get", "write", "poll", "fail", "garble", "expire", "restart"}
		return move{rapid.SampledFrom(kinds).Draw(t, "do"), rapid.IntRange(0, 24).Draw(t, "id"), rapid.IntRange(0, 5).Draw(t, "minutes")}
	})
	return scenario{
		Style:  rapid.SampledFrom(slices.Sorted(maps.Keys(pagings))).Draw(t, "style"),
		Sort:   rapid.SampledFrom([]string{"oldest", "newest", "id"}).Draw(t, "sort"),
		Size:   rapid.SampledFrom([]int{2, 1, 3, 9}).Draw(t, "size"),
		Since:  rapid.Bool().Draw(t, "since"),
		Window: rapid.SampledFrom([]time.Duration{24 * time.Hour, 10 * time.Minute}).Draw(t, "window"),
		Moves:  rapid.SliceOfN(moves, 60, 150).Draw(t, "moves"),
	}
})

type record struct {
	ID      int   `json:"id"`
	Version int   `json:"v"`
	Updated int64 `json:"t"`
	visible time.Time
}

// model is a feed whose records become visible up to the overlap late, and a consumer that checks what it gets.
type model struct {
	scenario
	*rig
	written []record
	listed  map[int]record
	got     map[int]int // the last version of each record
	// A lag of one poll covers rows that shift in one walk, but not in two running.
	shifted, shiftedBefore bool
}

func (m *model) rank(r record) int64 {
	return map[string]int64{"id": 0, "oldest": r.Updated, "newest": -r.Updated}[m.Sort]*100 + int64(r.ID)
}

func (m *model) publish() {
	if m.Cursor.Walking() && m.shiftedBefore && m.Style.ByPosition() && m.Sort == "oldest" {
		return
	}
	for _, r := range m.written {
		if !r.visible.After(m.now) && r.Version > m.listed[r.ID].Version {
			m.listed[r.ID], m.shifted = r, m.shifted || m.Cursor.Walking()
		}
	}
}

func (m *model) respond(request Request) response.Response {
	address, err := url.Parse(request.URL)
	require.NoError(m.t, err)
	query := address.Query()
	since, _ := strconv.ParseInt(query.Get("s"), 10, 64)
	position, err := strconv.ParseInt(query.Get("p"), 10, 64)
	rows := slices.SortedFunc(maps.Values(m.listed), func(a, b record) int { return cmp.Compare(m.rank(a), m.rank(b)) })
	rows = slices.DeleteFunc(rows, func(r record) bool {
		return r.Updated < since || !m.Style.ByPosition() && err == nil && m.rank(r) <= position
	})
	skip := map[spec.PageStyle]int{spec.PageOffset: int(position), spec.PageNumber: int(position-1) * m.Size}[m.Style]
	rows = rows[min(skip, len(rows)):]

	fields, headers := map[string]any{"items": rows[:min(m.Size, len(rows))]}, map[string]string{}
	if len(rows) > m.Size && !m.Style.ByPosition() {
		next := fmt.Sprint(m.rank(rows[m.Size-1]))
		fields["next"], fields["url"] = next, weburl.SetParam(request.URL, "p", next)
		headers["link"] = fmt.Sprintf(`<%s>; rel="next"`, fields["url"])
	}
	body, err := json.Marshal(fields)
	require.NoError(m.t, err)
	validators := weburl.NewValidators(request.URL, string(body), "")
	if request.Validators == validators && !validators.IsZero() {
		return response.Response{Status: 304, Conditional: true, Validators: validators}
	}
	return response.Response{Status: 200, Headers: headers, Body: body, Validators: validators}
}

func (m *model) get() (completed bool) {
	m.publish()
	step := m.answer(m.respond(m.request()))
	if step.Ending != nil { // rows that shift by a whole page look stuck
		require.True(m.t, m.Style.ByPosition() && step.Ending.Reason == spec.ReasonPaginationStuck, step.Ending.Cause)
	}
	if step.Completed != nil {
		m.shifted, m.shiftedBefore = false, m.shifted
	}
	return step.Completed != nil
}

func (m *model) play(move move) {
	switch move.Do {
	case "write":
		m.written = append(m.written, record{move.ID, len(m.written) + 1, m.now.Unix(), m.now.Add(time.Duration(move.Minutes) * time.Minute)})
	case "wait":
		m.now = m.now.Add(time.Duration(move.Minutes*move.Minutes) * time.Minute)
	case "get":
		m.get()
	case "poll":
		for pages := 0; !m.get(); pages++ {
			require.Less(m.t, pages, 100)
		}
	case "fail":
		m.answer(response.Response{Status: 503})
	case "garble":
		m.answer(response.Response{Status: 200, Body: []byte(`{"error": "busy"}`)})
	case "expire":
		m.answer(response.Response{Status: 410})
	case "restart":
		m.restart()
	}
}

// run plays a scenario, calling fault after each move, and returns the first broken promise.
func (s scenario) run(t require.TestingT, fault func(*rig)) error {
	fields := fmt.Sprintf("%sversion: .v\ndedup: {window: %s}\npage: {style: %s, %s}\n", timed, s.Window, s.Style, pagings[s.Style])
	if s.Since {
		fields += "since: {param: s, format: unix}\n"
	}
	if s.Sort == "newest" {
		fields += newest
	}
	m := &model{scenario: s, rig: newRig(t, fields), listed: map[int]record{}, got: map[int]int{}}
	// The long wait makes every record visible, and passes poll.refresh.
	for _, move := range slices.Concat(s.Moves, []move{{Do: "wait", Minutes: 9}, {Do: "poll"}, {Do: "wait", Minutes: 9}, {Do: "poll"}}) {
		m.play(move)
		fault(m.rig)
		for _, event := range m.take() {
			var r record
			require.NoError(t, json.Unmarshal(event.Item, &r))
			if r.Version <= m.got[r.ID] {
				return fmt.Errorf("repeated or out of order: %s after version %d", event.Item, m.got[r.ID])
			}
			m.got[r.ID] = r.Version
		}
	}
	for _, r := range m.written {
		if m.got[r.ID] < r.Version {
			return fmt.Errorf("missed: version %d of record %d", r.Version, r.ID)
		}
	}
	return nil
}

func TestNothingIsMissedOrRepeated(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) { require.NoError(t, scenarios.Draw(t, "scenario").run(t, func(*rig) {})) })
}

func TestThePropertyCatchesPlantedFaults(t *testing.T) {
	for name, row := range map[string]struct {
		fault func(*rig)
		want  string
	}{
		"no overlap":         {func(r *rig) { r.spec.Since.Overlap = new(spec.Duration(0)) }, "missed"},
		"an early watermark": {func(r *rig) { r.Cursor.Reached = fromMilli(r.Cursor.Walk.Newest) }, "missed"},
		"no ledger":          {func(r *rig) { r.ledger = ledger.Ledger{} }, "repeated"},
	} {
		var err error
		for seed := 0; seed < 500 && err == nil; seed++ {
			err = scenarios.Example(seed).run(t, row.fault)
		}
		require.ErrorContains(t, err, row.want, name)
	}
}
