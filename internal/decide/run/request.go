package run

import (
	"maps"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// namedStatuses returns the statuses that the spec has a rule for. A redirect with one of them is judged, not followed.
// Classify stops no redirect: it sees the response that a chain ends with.
func namedStatuses(e *spec.Endpoint) []int { return slices.Collect(maps.Keys(e.Statuses)) }

// needOf says how much the rules that waits and watches share depend on the body that comes with a status.
func needOf(e *spec.Endpoint, status int) source.Need {
	switch {
	case status/100 == 2, e.Statuses[status] == spec.ActionRead:
		return source.Required
	case e.Classify != "":
		return source.Wanted
	}
	return source.Unneeded
}
