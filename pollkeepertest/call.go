package pollkeepertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/spec"
)

// call is one run that a workflow has started.
type call[S spec.Spec] struct {
	spec S
	// number gives the order of starts. The environment runs each child in a goroutine, so they arrive in any order.
	number  int
	refused error
}

func newCall[S spec.Spec](ctx workflow.Context, input json.RawMessage) (*call[S], error) {
	var none S
	parsed, err := spec.ParseAs(none.Kind(), input)
	if err != nil {
		return nil, invalid(err)
	}
	// The environment's run IDs begin with a counter.
	counter, _, _ := strings.Cut(workflow.GetInfo(ctx).WorkflowExecution.RunID, "_")
	number, _ := strconv.Atoi(counter)
	return &call[S]{spec: parsed.(S), number: number}, nil
}

// insert keeps calls in the order of their starts.
func insert[S spec.Spec](calls []*call[S], c *call[S]) []*call[S] {
	at, _ := slices.BinarySearchFunc(calls, c, func(a, b *call[S]) int { return cmp.Compare(a.number, b.number) })
	return slices.Insert(calls, at, c)
}

func specsOf[S spec.Spec](calls []*call[S]) (specs []S) {
	for _, c := range calls {
		if c.refused == nil {
			specs = append(specs, c.spec)
		}
	}
	return specs
}

// find returns the stub for the first of a run's names that has one.
func find[Stub any](stubs map[string]*Stub, kind spec.Kind, names ...string) (*Stub, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for _, name := range names {
		if stub, ok := stubs[name]; ok {
			return stub, nil
		}
	}
	return nil, fmt.Errorf("pollkeepertest: this %s has no stub; add one for any of %q", kind, names)
}
