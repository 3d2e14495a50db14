package pollkeeper

import (
	"context"

	"github.com/pollkeeper/pollkeeper/activities"
)

// Check is a command or a function in a worker's [Config], which a spec polls by its name in place of a URL.
type Check = activities.Check

// ErrFatal is what a check's function wraps when a retry is of no use. Any other error is retried.
var ErrFatal = activities.ErrFatal

// CheckFunc returns a check that gets the spec's args as an A. What it returns is the body, as JSON, for the spec's expressions to read.
// See [activities.CheckFunc].
//
//	pollkeeper.Config{Checks: map[string]pollkeeper.Check{"stack": pollkeeper.CheckFunc(describeStack)}}
func CheckFunc[A, B any](f func(ctx context.Context, args A) (B, error)) Check {
	return activities.CheckFunc(f)
}
