package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestLiveTableFitsAndKeepsTroubleInSight(t *testing.T) {
	group := spec.Status{Kind: spec.KindGroup, StartedAt: at(0), Members: map[string]spec.Status{}}
	for i := range 199 {
		group.Members[fmt.Sprint(strings.Repeat("長", i%30), controls, i)] = running()
	}
	paused := running()
	paused.Paused = true
	group.Members["zzz"] = paused
	for _, size := range [][2]int{{80, 24}, {40, 6}, {200, 300}, {20, 2}} {
		screen := Screen{Color: true, Width: func() int { return size[0] }, Height: func() int { return size[1] }}
		lines := screen.liveTable(group, at(12))
		assert.Less(t, len(lines), size[1])
		for _, line := range lines {
			assert.Less(t, ansi.StringWidth(line), size[0])
			assert.NotRegexp(t, "\x1b\\[2J|[\r\n\u202e]", line)
		}
		assert.Equal(t, size[1] > 2, strings.Contains(strings.Join(lines, "\n"), "\nzzz"))
	}
}

func TestLogHasEachMembersChangeOnce(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(Screen{Out: &out})
	for _, a := range []spec.Status{running(), ended(), ended()} {
		progress.Show(spec.Status{Kind: spec.KindGroup, Members: map[string]spec.Status{"a": a, "b": running()}}, at(20))
	}
	assert.Equal(t, 8, strings.Count(out.String(), "\n"))
	assert.Contains(t, out.String(), "03:04:05 b: running (pending)\n03:04:20 a: running (pending), progress 40; b: running (pending), progress 40\n03:04:15 a: done (success)\n")
}

func TestEachJobIsNamedOnceAndItsAbandonIsShown(t *testing.T) {
	owner := spec.Status{ID: "w", Job: &spec.Job{URL: "https://ci.test/jobs/7?sig=secret"}}
	abandoned := spec.Status{Receipt: &spec.Receipt{Outcome: spec.Cancelled, Job: &spec.Job{URL: owner.Job.URL, Abandoned: true}}}
	for _, width := range []func() int{nil, func() int { return 80 }} {
		var out strings.Builder
		progress := NewProgress(Screen{Out: &out, Width: width, Height: func() int { return 24 }})
		progress.Show(owner, at(1))
		for _, a := range []spec.Status{owner, owner, abandoned} {
			progress.Show(spec.Status{Kind: spec.KindGroup, Members: map[string]spec.Status{"a": a}}, at(2))
		}
		assert.Contains(t, out.String(), "03:04:01 job ci.test/jobs/7\n")
		assert.Equal(t, 1, strings.Count(out.String(), "a: job ci.test/jobs/7\n"))
		assert.Contains(t, out.String(), "cancelled, job abandoned")
	}
	owner.Job.Abandoning = true
	assert.Equal(t, "abandoning the job", activityWords(owner, at(3)))
}
