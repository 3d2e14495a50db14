package wait_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

type check struct {
	ID     int    `json:"id"`
	Passed bool   `json:"passed"`
	Log    string `json:"log"`
}

// pagedList is a list of checks that changes between the requests of a wait for all of them to pass.
type pagedList struct {
	Style  spec.PageStyle
	Keyset bool // its positions are IDs
	Size   int
	Long   bool   // its pages are too large to go with each request
	Passed []bool // of each check
	Moves  []listMove
}

// listMove is what happens before one request. Rows move only in the first walk, as two walks cannot outwit a row that moves in both.
type listMove struct {
	Do  string
	Row int
}

var pagedLists = rapid.Custom(func(t *rapid.T) pagedList {
	move := rapid.Custom(func(t *rapid.T) listMove {
		kinds := []string{"", "", "", "delete", "move", "pass", "fail", "expire", "garble"}
		return listMove{rapid.SampledFrom(kinds).Draw(t, "do"), rapid.IntRange(0, 11).Draw(t, "row")}
	})
	list := pagedList{
		Style:  rapid.SampledFrom([]spec.PageStyle{spec.PageLink, spec.PageURL, spec.PageCursor, spec.PageOffset, spec.PageNumber}).Draw(t, "style"),
		Keyset: rapid.Bool().Draw(t, "keyset"),
		Size:   rapid.IntRange(1, 4).Draw(t, "size"),
		Long:   rapid.Bool().Draw(t, "long"),
		Passed: rapid.SliceOfN(rapid.SampledFrom([]bool{true, true, true, true, false}), 1, 12).Draw(t, "passed"),
		Moves:  rapid.SliceOfN(move, 0, 30).Draw(t, "moves"),
	}
	list.Keyset = list.Keyset && !list.Style.ByPosition()
	return list
})

func (l pagedList) serve(t require.TestingT, rows []check, address string) source.Response {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	position, _ := strconv.Atoi(parsed.Query().Get("p"))
	next := position + l.Size
	switch {
	case l.Keyset:
		rows = slices.DeleteFunc(slices.Clone(rows), func(c check) bool { return c.ID <= position })
	case l.Style == spec.PageNumber:
		rows = rows[min((position-1)*l.Size, len(rows)):]
	default:
		rows = rows[min(position, len(rows)):]
	}
	fields, headers := map[string]any{"checks": rows[:min(l.Size, len(rows))]}, map[string]string{}
	if len(rows) > l.Size && !l.Style.ByPosition() {
		if l.Keyset {
			next = rows[l.Size-1].ID
		}
		fields["next"], fields["url"] = next, weburl.SetParam(address, "p", strconv.Itoa(next))
		headers["link"] = fmt.Sprintf(`<%s>; rel="next"`, fields["url"])
	}
	body, err := json.Marshal(fields)
	require.NoError(t, err)
	return source.Response{URL: address, Status: 200, Headers: headers, Body: body}
}

func (l pagedList) rows() (rows []check) {
	for i, passed := range l.Passed {
		var log strings.Builder
		for line := 0; l.Long && line < 200; line++ {
			fmt.Fprintf(&log, "%x", uint64(i*1000+line+1)*0x9e3779b97f4a7c15)
		}
		rows = append(rows, check{i + 1, passed, log.String()})
	}
	return rows
}

// run follows the list to an ending, and returns the promise that was broken, or "".
func (l pagedList) run(t *testing.T, asRelease1 bool) string {
	paging := map[spec.PageStyle]string{spec.PageURL: "next: .url", spec.PageCursor: "next: .next, param: p", spec.PageOffset: "param: p", spec.PageNumber: "param: p"}
	w := parse(t, fmt.Sprintf("items: .checks\nstate: all(.passed)\nsuccess: [true]\npage: {style: %s, %s}", l.Style, paging[l.Style]))
	rows, spend, walks := l.rows(), meter.Meter{StartedAt: start}, 0
	var machine wait.Machine
	step := machine.Step
	if asRelease1 {
		step = machine.StepAsRelease1
	}

	for i := range len(l.Moves) + 60 {
		now, move := start.Add(time.Duration(i)*time.Second), listMove{}
		if i < len(l.Moves) && len(rows) > 0 {
			move = listMove{l.Moves[i].Do, l.Moves[i].Row % len(rows)}
		}
		if len(machine.Walk.Pages) == 0 {
			walks++
		}
		switch moved := rows[min(move.Row, len(rows)):]; {
		case move.Do == "delete":
			rows = slices.Delete(rows, move.Row, move.Row+1)
		case move.Do == "move" && walks == 1 && !l.Keyset:
			rows = slices.Concat(rows[:move.Row], moved[1:], moved[:1])
		case move.Do == "pass":
			rows[move.Row].Passed = true
		}

		request := machine.Task(w, now).ForHistory()
		raw := l.serve(t, rows, request.URL)
		switch {
		case move.Do == "fail":
			raw.Status = 503
		case move.Do == "garble":
			raw.Body = []byte(`{"error": "busy"}`)
		case move.Do == "expire" && len(machine.Walk.Pages) > 0 && !machine.Walk.Restarted:
			raw.Status = 410
		}
		attempt, reading := wait.Read(w, request, raw, now)
		if reading != nil && reading.Page != nil && reading.Page.Last != nil {
			attempt, reading = wait.Judge(w, machine.Walk, "", attempt, reading.Page)
		}
		switch ending := step(w, &spend, attempt, reading, now).Ending; {
		case ending == nil:
		case ending.Outcome == spec.Satisfied && slices.ContainsFunc(rows, func(c check) bool { return !c.Passed }):
			return "a false success"
		case ending.Outcome == spec.Satisfied || ending.Reason == spec.ReasonPaginationStuck && l.Style.ByPosition(): // rows that shift by a whole page look stuck
			return ""
		default:
			return "a needless end: " + ending.Cause
		}
	}
	if !slices.ContainsFunc(rows, func(c check) bool { return !c.Passed }) {
		return "a missed success"
	}
	return ""
}

func TestAPagedWaitSucceedsOnlyWhenEveryRowHas(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(r *rapid.T) { require.Empty(r, pagedLists.Draw(r, "list").run(t, false)) })
}

func TestThePropertyCatchesTheFalseSuccessOfRelease1(t *testing.T) {
	broken := ""
	for seed := 0; seed < 1000 && broken == ""; seed++ {
		broken = pagedLists.Example(seed).run(t, true)
	}
	require.Equal(t, "a false success", broken)
}
