package cli

import (
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

type scenario struct {
	title   string
	run     spec.Spec
	outcome spec.Outcome
	reason  spec.Reason
	lesson  string
	keys    string // These are the keys of a watch's events, with spaces between.
}

func waitScenarios(api string) []scenario {
	const interval = spec.Duration(300 * time.Millisecond)
	endpoint := func(path string) spec.Endpoint {
		return spec.Endpoint{
			URL:    api + path,
			Poll:   spec.Poll{Every: interval},
			Retry:  spec.Retry{Initial: interval},
			Budget: spec.Budget{Time: spec.Duration(time.Minute)},
		}
	}
	job := func(name string) spec.Wait {
		return spec.Wait{
			Meta: spec.Meta{ID: "demo-" + name}, Endpoint: endpoint("/jobs/" + name + "/demo"),
			State: ".status", Pending: []string{"queued", "running"}, Success: []string{"done"}, Failure: []string{"failed"},
			Progress: ".progress", Detail: ".error", Output: ".artifact",
		}
	}
	stalled, unknown, capped := job("stall"), job("unknown"), job("stall")
	stalled.StallAfter = 5 * interval
	unknown.UnknownFor = new(2 * interval)
	capped.ID, capped.Endpoint = "demo-budget", endpoint("/jobs/stall/budget")
	capped.Budget.Requests = 4
	service := spec.Wait{Meta: spec.Meta{ID: "demo-health"}, Endpoint: endpoint("/services/demo/healthz")}

	return []scenario{
		{"A job that passes", job("pass"), spec.Satisfied, spec.ReasonState,
			"Exit 0. The receipt has each state, the spend and the job's artifact.", ""},
		{"A job that fails", job("fail"), spec.TargetFailed, spec.ReasonState,
			"Exit 3, at once and with the job's own error. No timeout had to run out.", ""},
		{"An API that flaps with 5xx", job("flaky"), spec.Satisfied, spec.ReasonState,
			"Exit 0. Errors were retried with backoff: more requests than polls.", ""},
		{"An API that throttles with 429", job("throttled"), spec.Satisfied, spec.ReasonState,
			"Exit 0. Each Retry-After was obeyed before the next request.", ""},
		{"A job that stops moving", stalled, spec.HandedOff, spec.ReasonStalled,
			"Exit 6. Nothing changed for stall_after, so a person should look.", ""},
		{"A state that nobody listed", unknown, spec.ObservationError, spec.ReasonUnknownState,
			"Exit 5. An unknown state is never taken for success, or for failure.", ""},
		{"A budget of four requests", capped, spec.BudgetExhausted, spec.ReasonRequests,
			"Exit 4. The job may still be running, but no fifth request was sent.", ""},
		{"A service that is starting", service, spec.Satisfied, spec.ReasonHealthy,
			"Exit 0. With no state rule, a wait is a health check: 503 is pending.", ""},
	}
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
