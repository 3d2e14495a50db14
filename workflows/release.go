package workflows

import (
	"strconv"

	"go.temporal.io/sdk/workflow"
)

// currentRelease numbers the releases whose workflows decide differently.
const currentRelease = 2

// release is the workflows' one version gate. A run that began under release 1 moves to the current rules
// as soon as a current worker takes it, without waiting to continue as new.
type release struct{ current bool }

// reached reports whether the current rules apply. It is false only while replaying what a worker of release 1 did.
// Adding a call that can come before the first one of a run changes that run's history.
func (r *release) reached(ctx workflow.Context) bool {
	if r.current {
		return true
	}
	// GetVersion repeats its first answer for a change ID, so each workflow task asks under an ID of its own.
	change := "release-2-at-" + strconv.Itoa(workflow.GetInfo(ctx).GetCurrentHistoryLength())
	if r.current = workflow.GetVersion(ctx, change, workflow.DefaultVersion, currentRelease) == currentRelease; r.current {
		// An older worker would skip the version's marker and go on by its own rules. It cannot replay this one.
		record(ctx, func() int { return currentRelease })
	}
	return r.current
}
