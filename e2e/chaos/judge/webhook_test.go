package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWhatTheWebhookRejectsIsSetAside(t *testing.T) {
	taken := func(number int64, key string) string { return line(fmt.Sprint("e-", number), key, 1) }
	aside := func(number int64, key string) string { return `{"rejected":"422",` + taken(number, key)[1:] }
	for name, c := range map[string]struct {
		webhook, sink string
		want          []Rule
	}{
		"each in its place":   {taken(1, "a") + taken(3, "b"), aside(2, "r7"), nil},
		"a rejected one lost": {taken(1, "a") + taken(2, "b"), "", []Rule{LostItem}},
		"an outage counted":   {taken(1, "a"), aside(2, "r7") + aside(3, "b"), []Rule{BadEvent, LostItem}},
		"out of order":        {taken(3, "b") + taken(1, "a"), aside(2, "r7"), []Rule{LostItem, Repeat}},
	} {
		run := watchWith(string(Interleave([]byte(c.webhook), []byte(c.sink))))
		run.Received, run.Stored, run.Records = true, true, map[string]int{"a": 1, "r7": 1, "b": 1}
		assert.Equal(t, c.want, broken(run), name)
	}
}

func TestAnExpandedItemComesFromItsOwnPage(t *testing.T) {
	for detail, want := range map[string][]Rule{"a": nil, "": {BadEvent, LostItem}, "b": {BadEvent, LostItem}} {
		run := watchWith(strings.Replace(line("1", "a", 1), `"revision"`, `"detail":"`+detail+`","revision"`, 1))
		run.Expanded, run.Records = true, map[string]int{"a": 1}
		assert.Equal(t, want, broken(run), detail)
	}
}
