package wait

import (
	"regexp"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

// statusAlone matches an expression that only compares $status with numbers.
var statusAlone = regexp.MustCompile(`^[\s(]*(?:\d+[\s=!<>]+)?\$status(?:\$status|and|or|not|IN|[\d\s=!<>(),|])*$`)

// AwaitedErrorStatus returns the HTTP error status that a wait's state calls a success, as `$status == 404` does, or else 0.
// The state is not read for such a response, so that success would never be seen. A state that also reads the body or
// the headers gives 0, since it can succeed by those. It evaluates an expression, so no workflow may call it.
func AwaitedErrorStatus(w *spec.Wait) int {
	succeeds := func(status int) bool {
		scope := jq.NewScope(status, nil, "")
		defer scope.Close()
		state, err := scope.Value(w.State, nil)
		return err == nil && w.ClassOf(jq.Text(state)) == spec.ClassSuccess
	}
	if w.Classify != "" || !statusAlone.MatchString(w.State) || slices.ContainsFunc([]int{200, 201, 202, 204}, succeeds) {
		return 0
	}
	for _, status := range []int{404, 410, 400, 401, 403, 405, 409, 422, 423, 429, 500, 502, 503, 504} {
		if succeeds(status) {
			if w.Statuses[status] != "" {
				return 0
			}
			return status
		}
	}
	return 0
}
