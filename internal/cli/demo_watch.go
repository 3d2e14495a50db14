package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// showEvents prints a demo watch's events, and checks that they are the scenario's.
func (a *app) showEvents(ctx context.Context, s *session, id string, scene scenario) error {
	var keys []string
	err := s.Consume(ctx, id, printBatch, func(_ context.Context, events []spec.Event) error {
		for _, event := range events {
			keys = append(keys, event.Key)
			if err := a.say("  %s %s\n", event.Change, event.Item); err != nil {
				return err
			}
		}
		return nil
	})
	if got := strings.Join(keys, " "); err == nil && got != scene.keys {
		return fmt.Errorf("the demo expected the events %s from %s, but got %s", scene.keys, id, got)
	}
	return err
}

func watchScenarios(api string) []scenario {
	watch := func(name, path, items string, polls int) spec.Watch {
		return spec.Watch{Meta: spec.Meta{ID: "demo-" + name}, Items: items, Endpoint: spec.Endpoint{
			URL:    api + path,
			Poll:   spec.Poll{Every: spec.Duration(100 * time.Millisecond)},
			Budget: spec.Budget{Time: spec.Duration(time.Minute), Polls: polls},
		}}
	}
	document, pages, late := watch("document", "/resource", "", 3), watch("pages", "/items", ".items", 0), watch("late", "/late/demo", ".items", 3)
	document.Key = ".name"
	pages.Page, pages.Once = spec.Page{Style: spec.PageCursor, Param: "cursor", Next: ".next_cursor", More: ".has_more"}, true
	late.Updated, late.Since.Param = ".updated", "since"

	return []scenario{
		{"A watch on a list in three pages", pages, spec.Satisfied, spec.ReasonComplete,
			"Exit 0. One poll followed the cursor to the end, and once ended the watch.", "0 1 2 3 4 5"},
		{"Three polls of a document", document, spec.BudgetExhausted, spec.ReasonPolls,
			"One event. The later polls sent its ETag back and got 304.", "resource"},
		{"Five polls of a feed that repeats itself", watch("stream", "/stream", ".items", 5), spec.BudgetExhausted, spec.ReasonPolls,
			"Fifteen entries, five events: each key is sent once.", "1 2 3 4 5"},
		{"Three polls of a feed with a late record", late, spec.BudgetExhausted, spec.ReasonPolls,
			"R3 showed up late. The overlap caught it, and keys dropped the repeats.", "R1 R2 R3 R4 R5"},
	}
}
