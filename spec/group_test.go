package spec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

const groupHead = "kind: group\nwaits:\n  a:\n    url: https://ci.test/a\n"

func groupOf(members int) string {
	source := groupHead
	for i := 1; i < members; i++ {
		source += fmt.Sprintf("  m%d: {url: 'https://ci.test/m'}\n", i)
	}
	return source
}

func TestAGroupsFaultNamesItsFieldAndLine(t *testing.T) {
	for source, wants := range map[string][]string{
		"kind: group\n": {"waits: is required"},
		"kind: group\nwaits: [{url: 'https://a.test'}]":   {"line 2", "waits"},
		groupHead + "need: some\n":                        {"line 5", "need"},
		groupHead + "budget: {requests: 5}\n":             {"line 5", "budget.requests"},
		groupHead + "    id: x\n":                         {"line 5", "waits.a.id"},
		groupHead + "    fail_workflow: true\n":           {"line 5", "waits.a.fail_workflow"},
		groupHead + "    kind: watch\n":                   {"line 5", "waits.a.kind"},
		groupHead + "    sucess: [x]\n":                   {"line 5", "waits.a.sucess", "success"},
		groupHead + "    poll: {every: 1ms}\n":            {"line 5", "waits.a.poll.every"},
		groupHead + "    preset: nothing\n":               {"line 5", "waits.a.preset"},
		groupHead + "  b.example:\n    url: ftp://b.test": {"line 6", "waits.b.example.url"},
		groupHead + "  b:\n":                              {"line 5", "waits.b"},
		groupHead + "  a: {url: 'https://b.test'}\n":      {"line 5"},
		groupHead + "  '': {url: 'https://b.test'}\n":     {"a name must be one line"},
		groupHead + "id: " + strings.Repeat("g", 254):     {"line 3", "waits.a", "256 bytes", "limit of 255"},
		groupOf(201): {"201 members", "limit of 200"},
	} {
		_, err := spec.Parse([]byte(source))
		for _, want := range wants {
			assert.ErrorContains(t, err, want, strings.TrimPrefix(source, groupHead))
		}
	}
}

func TestAGroupSurvivesEncoding(t *testing.T) {
	for _, source := range []string{groupHead + "    kind: wait\nneed: any\nid: g\nbudget: {time: 5m}\n", groupOf(200)} {
		parsed, err := spec.Parse([]byte(source))
		require.NoError(t, err)
		encoded, err := spec.Encode(parsed)
		require.NoError(t, err)
		again, err := spec.Parse(encoded)
		require.NoError(t, err)
		assert.Equal(t, parsed, again)
	}
}

func TestAGroupsTimeCapsItsMembersAndIsTheirDefault(t *testing.T) {
	for _, c := range []struct{ group, member, want time.Duration }{
		{0, 0, time.Hour},
		{0, time.Minute, time.Minute},
		{3 * time.Hour, 0, 3 * time.Hour},
		{time.Hour, time.Minute, time.Minute},
		{time.Minute, time.Hour, time.Minute},
	} {
		member := spec.Wait{Endpoint: spec.Endpoint{Budget: spec.Budget{Time: spec.Duration(c.member)}}}
		group := spec.Group{Budget: spec.GroupBudget{Time: spec.Duration(c.group)}, Waits: map[string]spec.Wait{"a": member}}
		assert.Equal(t, c.want, group.WithDefaults().Waits["a"].WithDefaults().Budget.Time.Std())
		assert.Equal(t, member, group.Waits["a"], "the caller's map is left alone")
	}
}
