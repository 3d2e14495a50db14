package feed

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

var pagings = map[spec.PageStyle]string{
	spec.PageLink: "", spec.PageURL: "next: .url", spec.PageCursor: "next: .next, param: p", spec.PageOffset: "param: p", spec.PageNumber: "param: p",
}

// What the server's positions stand for.
const (
	byKey          = "key"
	byOffset       = "offset"
	byNumber       = "number"
	byOpaqueOffset = "opaque offset"
)

type scenario struct {
	Style     spec.PageStyle
	Positions string
	Sort      string
	Size      int
	Timed     bool // the watch has updated
	Since     bool
	Window    time.Duration
	Behind    time.Duration // the server's clock
	Future    bool          // one row is dated next year
	Deletions bool          // the watch sends them, and the server sometimes leaves a row out
	Body      bool          // the position and the range go in a POST's body
	Ranges    bool          // since.window is set
	Expand    bool
	Moves     []move
}

type move struct {
	Do          string
	ID, Minutes int
}

var scenarios = rapid.Custom(func(t *rapid.T) scenario {
	moves := rapid.Custom(func(t *rapid.T) move {
		kinds := []string{
			"get", "write", "get", "write", "wait", "get", "write", "poll", "fail", "garble", "expire", "restart",
			"delete", "delete read", "move read", "push", "twin", "omit",
		}
		return move{rapid.SampledFrom(kinds).Draw(t, "do"), rapid.IntRange(0, 24).Draw(t, "id"), rapid.IntRange(0, 5).Draw(t, "minutes")}
	})
	s := scenario{
		Style:     rapid.SampledFrom(slices.Sorted(maps.Keys(pagings))).Draw(t, "style"),
		Positions: rapid.SampledFrom([]string{byKey, byOffset, byNumber, byOpaqueOffset}).Draw(t, "positions"),
		Sort:      rapid.SampledFrom([]string{"oldest", "newest", "id"}).Draw(t, "sort"),
		Size:      rapid.SampledFrom([]int{2, 1, 3, 9}).Draw(t, "size"),
		Timed:     rapid.IntRange(0, 3).Draw(t, "timed") < 3,
		Since:     rapid.Bool().Draw(t, "since"),
		Window:    rapid.SampledFrom([]time.Duration{24 * time.Hour, 10 * time.Minute}).Draw(t, "window"),
		Behind:    rapid.SampledFrom([]time.Duration{0, 10 * time.Minute, -10 * time.Minute}).Draw(t, "behind"),
		Future:    rapid.Bool().Draw(t, "future"),
		Moves:     rapid.SliceOfN(moves, 60, 150).Draw(t, "moves"),
	}
	if s.Style.ByPosition() {
		s.Positions = string(s.Style)
	}
	s.Since = s.Since && s.Timed
	s.Body, s.Expand, s.Ranges = rapid.Bool().Draw(t, "body"), rapid.Bool().Draw(t, "expand"), s.Since && rapid.Bool().Draw(t, "ranges")
	s.Future = s.Future && !s.Ranges // no window reaches it
	s.Deletions = !s.Since && s.Sort != "newest" && rapid.Bool().Draw(t, "deletions")
	return s
})

type record struct {
	ID      int   `json:"id"`
	Version int   `json:"v"`
	Updated int64 `json:"t"`
	Twin    bool  `json:"twin,omitempty"`
	written time.Time
	visible time.Time
}

// model is a feed whose records become visible up to the overlap late, and a consumer that checks what it gets.
type model struct {
	scenario
	*rig
	written []record
	listed  map[int]record
	deleted map[int]bool
	read    []int // the rows of the last page served
	// A second read covers rows that shift in one walk, but not in two running.
	shifted, shiftedBefore bool
	omit                   bool // the next page lacks its first row

	got    map[int]int  // the last version of each record
	pushed map[int]bool // a poll that lags behind a push may take these back to an older version for a time
	warned string
	broken []string // promises
}

func (m *model) serverTime() time.Time { return m.now.Add(-m.Behind) }

func (m *model) rank(r record) int64 {
	return map[string]int64{"id": 0, "oldest": r.Updated, "newest": -r.Updated}[m.Sort]*100 + int64(r.ID)
}

// mayShift reports whether a row may leave its place now, and notes that one has.
func (m *model) mayShift() bool {
	if m.Cursor.Walking() && m.shiftedBefore && m.Positions != byKey {
		return false
	}
	m.shifted = m.shifted || m.Cursor.Walking()
	return true
}

func (m *model) publish() {
	for _, r := range m.written {
		if !r.visible.After(m.now) && r.Version > m.listed[r.ID].Version && !m.deleted[r.ID] && (m.Sort != "oldest" && !m.Ranges || m.mayShift()) {
			m.listed[r.ID] = r
		}
	}
}

func (m *model) write(id, minutesLate int) {
	if !m.Timed { // without a time there is no overlap
		minutesLate = 0
	}
	if !m.Timed || len(m.written)%2 == 0 { // some versions share a time, unless the list's order is all that a watch has
		m.now = m.now.Add(time.Second)
	}
	if !m.deleted[id] {
		m.written = append(m.written, record{
			ID: id, Version: len(m.written) + 1, Updated: m.serverTime().Unix(), written: m.now, visible: m.now.Add(time.Duration(minutesLate) * time.Minute),
		})
	}
}

func (m *model) delete(id int) {
	if _, listed := m.listed[id]; listed && m.mayShift() {
		delete(m.listed, id)
		m.deleted[id] = true
	}
}

const rangeWindow = 20 * time.Minute

// parameters returns what a request asks for, in its URL or its body.
func (m *model) parameters(task Task) url.Values {
	request, fault := task.Poll(&m.spec.Endpoint, m.spec.Page)
	require.Nil(m.t, fault)
	address, err := url.Parse(request.URL)
	require.NoError(m.t, err)
	form, err := url.ParseQuery(address.RawQuery + "&" + string(request.Body))
	require.NoError(m.t, err)
	return form
}

// expandAll fetches the items that wait for that. If flaky, those with an odd version fail, and the rest stay behind them.
func (m *model) expandAll(flaky bool) {
	for m.Expansion.Waiting() > 0 {
		m.expand(func(address string) source.Response {
			item, err := url.PathUnescape(strings.TrimPrefix(address, "https://api.test/items/"))
			var r record
			require.NoError(m.t, cmp.Or(err, json.Unmarshal([]byte(item), &r)))
			return source.Response{Status: map[bool]int{true: 503, false: 200}[flaky && r.Version%2 == 1], Body: []byte(item)}
		})
		if flaky {
			return
		}
	}
}

// rows returns the list from a request's position on, and the position that follows a full page of it.
func (m *model) rows(request Task) (rows []record, next string) {
	query := m.parameters(request)
	until, _ := strconv.ParseInt(query.Get("u"), 10, 64)
	since, _ := strconv.ParseInt(query.Get("s"), 10, 64)
	require.LessOrEqual(m.t, until-since, int64(rangeWindow.Seconds()))
	position, err := strconv.ParseInt(strings.TrimPrefix(query.Get("p"), "x"), 10, 64)
	rows = slices.SortedFunc(maps.Values(m.listed), func(a, b record) int { return cmp.Compare(m.rank(a), m.rank(b)) })
	rows = slices.DeleteFunc(rows, func(r record) bool {
		return r.Updated < since || m.Ranges && r.Updated >= until || m.Positions == byKey && err == nil && m.rank(r) <= position
	})
	skip := int(position)
	switch m.Positions {
	case byKey:
		if skip = 0; len(rows) >= m.Size {
			next = fmt.Sprint("x", m.rank(rows[m.Size-1]))
		}
	case byNumber:
		skip, next = max(skip-1, 0)*m.Size, fmt.Sprint(max(skip, 1)+1)
	case byOffset:
		next = fmt.Sprint(skip + m.Size)
	case byOpaqueOffset:
		next = fmt.Sprint("x", skip+m.Size)
	}
	return rows[min(skip, len(rows)):], next
}

func (m *model) respond(request Task, twin bool) source.Response {
	rows, next := m.rows(request)
	fields, headers := map[string]any{}, map[string]string{"date": m.serverTime().Format(http.TimeFormat)}
	if len(rows) > m.Size && !m.Style.ByPosition() {
		fields["next"], fields["url"] = next, weburl.SetParam(request.URL, "p", next)
		headers["link"] = fmt.Sprintf(`<%s>; rel="next"`, fields["url"])
	}
	rows, m.read = slices.Clip(rows[:min(m.Size, len(rows))]), nil
	if m.omit {
		rows, m.omit = rows[min(1, len(rows)):], false
	}
	for _, r := range rows {
		m.read = append(m.read, r.ID)
	}
	if twin {
		rows = append(rows, rows[0])
		rows[len(rows)-1].Twin = true
	}
	fields["items"] = append([]record{}, rows...) // a null list would delete nothing
	body, err := json.Marshal(fields)
	require.NoError(m.t, err)
	validators := weburl.NewValidators(request.URL, string(body), "")
	if request.Validators == validators && !validators.IsZero() {
		return source.Response{Status: 304, Headers: map[string]string{"date": headers["date"]}, Conditional: true, Validators: validators}
	}
	return source.Response{Status: 200, Headers: headers, Body: body, Validators: validators}
}

// get serves the next page. With twin, another item has the key of its first.
func (m *model) get(twin bool) (completed bool) {
	m.expandAll(false)
	m.publish()
	rows, _ := m.rows(m.request())
	twin = twin && len(rows) > 0 && m.Style != spec.PageOffset // where the extra item would move the offset on
	step := m.answer(m.respond(m.request(), twin))
	if step.Ending != nil { // rows that shift by a whole page twice running look stuck
		require.True(m.t, m.Style.ByPosition() && step.Ending.Reason == spec.ReasonPaginationStuck, step.Ending.Cause)
	}
	if m.warned += strings.Join(step.Warnings, " "); twin && !strings.Contains(m.warned, fmt.Sprintf(`"%d"`, rows[0].ID)) {
		m.broken = append(m.broken, fmt.Sprintf("unwarned: two items share the key %d", rows[0].ID))
	}
	if step.Completed != nil {
		m.shifted, m.shiftedBefore = false, m.shifted
	}
	return step.Completed != nil && !step.Completed.Window.Behind
}

// pushVersion pushes a record as it was some versions ago, if it was last written within the dedup window.
func (m *model) pushVersion(id, ago int) {
	versions := slices.DeleteFunc(slices.Clone(m.written), func(r record) bool { return r.ID != id })
	if len(versions) == 0 || m.now.Sub(versions[len(versions)-1].written) >= m.Window {
		return
	}
	item, err := json.Marshal(versions[max(len(versions)-1-ago, 0)])
	require.NoError(m.t, err)
	m.pushed[id] = true
	if m.push(string(item)); m.Deletions {
		m.now = m.now.Add(time.Millisecond) // so that the next walk begins after it
	}
}

func (m *model) play(move move) {
	if m.Expansion.Waiting() > 0 && slices.Contains([]string{"fail", "garble", "expire"}, move.Do) {
		m.expandAll(true)
		return
	}
	switch move.Do {
	case "write":
		m.write(move.ID, move.Minutes)
	case "delete":
		m.delete(move.ID)
	case "delete read", "move read": // which is what makes a walk skip a row
		if len(m.read) == 0 {
			return
		}
		if id := m.read[move.ID%len(m.read)]; move.Do == "delete read" {
			m.delete(id)
		} else if id != futureID {
			m.write(id, 0)
		}
	case "push":
		m.pushVersion(move.ID, move.Minutes/2)
	case "wait":
		m.now = m.now.Add(time.Duration(move.Minutes*move.Minutes) * time.Minute)
	case "get", "twin":
		m.get(move.Do == "twin")
	case "poll":
		for pages := 0; !m.get(false); pages++ {
			require.Less(m.t, pages, 1000)
		}
		m.expandAll(false)
	case "omit":
		if m.Deletions && m.Positions == byKey && !m.shiftedBefore {
			m.omit, m.shifted = true, true
			m.get(false)
		}
	case "fail":
		m.answer(source.Response{Status: 503})
	case "garble":
		m.answer(source.Response{Status: 200, Body: []byte(`{"error": "busy"}`)})
	case "expire":
		m.answer(source.Response{Status: 410})
	case "restart":
		m.restart()
	}
}

func (s scenario) fields() string {
	paging, inBody := pagings[s.Style], "&"
	if s.Body && strings.Contains(paging, "param: p") {
		paging, inBody = strings.Replace(paging, "param: p", "", 1), `p=\($page // "")`
	}
	if s.Positions == byOpaqueOffset {
		paging = "by_position: true, " + paging
	}
	fields := fmt.Sprintf("%sversion: .v\ndedup: {window: %s}\npage: {style: %s, %s}\n", list, s.Window, s.Style, paging)
	if s.Timed {
		fields += "updated: .t\n"
	}
	since := "param: s"
	if s.Ranges {
		since += ", until_param: u"
	}
	if s.Body && s.Since {
		since, inBody = "overlap: 5m", inBody+`&s=\($since // "")`+map[bool]string{true: `&u=\($until)`}[s.Ranges]
	}
	if s.Ranges {
		since, fields = fmt.Sprint(since, ", window: ", rangeWindow), fields+"start: 2026-01-05T11:00:00Z\n"
	}
	if s.Since {
		fields += "since: {format: unix, " + since + "}\n"
	}
	if s.Body {
		fields += "method: POST\nread_only: true\nbody: '\"" + inBody + "\"'\n"
	}
	if s.Expand {
		fields += `expand: {url: '"/items/\(tojson | @uri)"'}` + "\n"
	}
	if s.Deletions {
		fields += "store: true\nchanges: [new, updated, deleted]\ndeletions: {at_most: 1}\n"
	}
	if s.Sort == "newest" {
		fields += newest
	}
	return fields
}

// takeDeletion checks a deletion. A record that was pushed long before it was listed may be deleted for a time.
func (m *model) takeDeletion(key string) {
	id, err := strconv.Atoi(key)
	require.NoError(m.t, err)
	if _, listed := m.listed[id]; m.got[id] == 0 || listed && !m.pushed[id] {
		m.broken = append(m.broken, fmt.Sprintf("wrongly deleted: record %d", id))
	}
	delete(m.got, id)
}

const futureID = 99

// run plays a scenario, calling fault before each move, and returns the promises that were broken.
func (s scenario) run(t require.TestingT, fault func(*rig)) []string {
	m := &model{scenario: s, rig: newRig(t, s.fields()), listed: map[int]record{}, deleted: map[int]bool{}, got: map[int]int{}, pushed: map[int]bool{}}
	if s.Future && s.Timed {
		m.written = []record{{ID: futureID, Version: 1, Updated: m.now.AddDate(1, 0, 0).Unix()}}
	}
	// The long wait makes every record visible, and passes poll.refresh. A watch with no times gets no such help.
	settle := []move{{Do: "poll"}, {Do: "poll"}}
	if s.Timed {
		settle = []move{{Do: "wait", Minutes: 9}, {Do: "poll"}, {Do: "wait", Minutes: 9}, {Do: "poll"}}
	}
	if s.Deletions { // the walk under way may have listed a row before it went
		settle = append(settle, move{Do: "poll"})
	}
	for _, move := range slices.Concat(s.Moves, settle) {
		fault(m.rig)
		m.play(move)
		for _, event := range m.take() {
			if event.Change == spec.ChangeDeleted {
				m.takeDeletion(event.Key)
				continue
			}
			var r record
			require.NoError(t, json.Unmarshal(event.Item, &r))
			if r.Version <= m.got[r.ID] && !m.pushed[r.ID] {
				m.broken = append(m.broken, fmt.Sprintf("repeated or out of order: %s after version %d", event.Item, m.got[r.ID]))
			}
			m.got[r.ID] = r.Version
		}
	}
	for _, r := range m.written {
		switch {
		case m.deleted[r.ID] && s.Deletions && m.got[r.ID] != 0:
			m.broken = append(m.broken, fmt.Sprintf("undeleted: record %d", r.ID))
		case m.deleted[r.ID] || m.got[r.ID] >= r.Version:
		case m.pushed[r.ID]:
			m.broken = append(m.broken, fmt.Sprintf("stale: the last event for record %d is older than version %d", r.ID, r.Version))
		default:
			m.broken = append(m.broken, fmt.Sprintf("missed: version %d of record %d", r.Version, r.ID))
		}
	}
	return m.broken
}

func TestNothingIsMissedOrRepeated(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) { require.Empty(t, scenarios.Draw(t, "scenario").run(t, func(*rig) {})) })
}

func TestThePropertyCatchesPlantedFaults(t *testing.T) {
	asRelease1 := func(r *rig) { r.release1 = true }
	for name, row := range map[string]struct {
		fault func(*rig)
		only  func(scenario) bool
		want  string
	}{
		"no overlap":                 {func(r *rig) { r.spec.Since.Overlap = new(spec.Duration(0)) }, nil, "missed"},
		"an early watermark":         {func(r *rig) { r.Cursor.Pending = fromMilli(r.Cursor.Walk.Newest) }, nil, "missed"},
		"no ledger":                  {func(r *rig) { r.ledger = ledger.Memory{} }, nil, "repeated"},
		"listed items are not saved": {func(r *rig) { r.Expansion = Expansion{} }, nil, "missed"},
		"one walk deletes": {func(r *rig) {
			_ = r.keys().EditGone(math.MaxInt64, func(e *ledger.Entry) bool { e.Misses = 1; return true })
			_ = r.keys().EditUnmarked(func(e *ledger.Entry) bool { e.Misses = 1; return true })
		}, func(s scenario) bool { return s.Deletions }, "wrongly deleted"},

		"release 1, as rows shift":     {asRelease1, func(s scenario) bool { return s.Behind == 0 && !s.Style.ByPosition() }, "missed"},
		"release 1, by a slow clock":   {asRelease1, func(s scenario) bool { return s.Positions == byKey }, "missed"},
		"release 1, after late pushes": {asRelease1, func(s scenario) bool { return s.Positions == byKey && s.Behind == 0 }, "stale"},
	} {
		caught := false
		for seed := 0; seed < 3000 && !caught; seed++ {
			if s := scenarios.Example(seed); row.only == nil || !s.Ranges && !s.Expand && row.only(s) {
				caught = strings.Contains(strings.Join(s.run(t, row.fault), "\n"), row.want)
			}
		}
		require.True(t, caught, name)
	}
}
