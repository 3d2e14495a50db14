package pollkeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ApplyOptions adjust [Client.Apply].
type ApplyOptions struct {
	// DryRun checks everything and changes nothing.
	DryRun bool
	// Prune, if not empty, cancels the running watches that have all these labels and are not listed.
	Prune map[string]string
}

// Applied is what [Client.Apply] did, or would do, to one watch.
type Applied struct {
	ID     string      `json:"id"`
	Action ApplyAction `json:"action"`
}

// ApplyAction is what [Client.Apply] does to one watch.
type ApplyAction string

// The actions. The comment on each says when it is taken.
const (
	ApplyStart  ApplyAction = "start"  // the watch was not running
	ApplyUpdate ApplyAction = "update" // it was running with another spec
	ApplyKeep   ApplyAction = "keep"   // it was running with this spec
	ApplyCancel ApplyAction = "cancel" // it has the labels in Prune, and is not listed
)

// Apply starts or updates each watch, so that applying the same watches again changes nothing. It checks every watch, by itself
// and against what is running, before it changes any. After an error it returns the steps that were taken.
func (c *Client) Apply(ctx context.Context, watches []spec.Watch, options ApplyOptions) ([]Applied, error) {
	steps, err := c.planApply(ctx, watches, options.Prune)
	if err != nil || options.DryRun {
		return steps, err
	}
	for i, step := range steps {
		switch step.Action {
		case ApplyStart:
			_, err = c.Start(ctx, watches[i], StartOptions{})
		case ApplyUpdate:
			_, err = c.Update(ctx, step.ID, watches[i])
		case ApplyCancel:
			err = c.Cancel(ctx, step.ID)
		}
		if err != nil {
			return steps[:i], fmt.Errorf("%s: %w", step.ID, err)
		}
	}
	c.awaitCancels(ctx, steps)
	return steps, nil
}

// awaitCancels waits briefly for pruned watches to end, so that the next apply finds them gone. One that is slow still ends later.
func (c *Client) awaitCancels(ctx context.Context, steps []Applied) {
	ctx, cancel := context.WithTimeout(ctx, 12*time.Second)
	defer cancel()
	for _, step := range steps {
		if step.Action == ApplyCancel {
			_, _ = c.Result(ctx, step.ID)
		}
	}
}

// planApply returns a step for each watch in order, followed by a step for each watch to prune.
func (c *Client) planApply(ctx context.Context, watches []spec.Watch, prune map[string]string) ([]Applied, error) {
	var steps []Applied
	var faults []error
	listed := func(id string) bool { return slices.ContainsFunc(steps, func(s Applied) bool { return s.ID == id }) }
	for _, watch := range watches {
		id := wire.IDOf(watch)
		action, err := c.planWatch(ctx, id, watch)
		if listed(id) {
			err = mark(ErrInvalid, "two watches have this ID; give each its own id")
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", id, err))
		}
		steps = append(steps, Applied{ID: id, Action: action})
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if len(prune) == 0 {
		return steps, nil
	}
	running, err := c.List(ctx, ListOptions{Labels: prune})
	if err != nil {
		return nil, err
	}
	for _, run := range running {
		if run.Kind != spec.KindWatch || listed(run.ID) {
			continue
		}
		found, err := c.describe(ctx, run.ID) // Temporal's list may be out of date
		if err != nil {
			return nil, err
		}
		if found.memo.Running && hasLabels(found.memo.Labels, prune) {
			steps = append(steps, Applied{ID: run.ID, Action: ApplyCancel})
		}
	}
	return steps, nil
}

func (c *Client) planWatch(ctx context.Context, id string, watch spec.Watch) (ApplyAction, error) {
	if _, err := checked(watch); err != nil {
		return "", err
	}
	found, err := c.describe(ctx, id)
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return "", err
	case err != nil && c.isRunning(ctx, id):
		return "", mark(ErrConflict, "this ID belongs to another workflow; choose another id")
	case !found.memo.Running:
		_, err := c.startingPoint(ctx, watch, found)
		return ApplyStart, err
	case found.memo.Kind != spec.KindWatch:
		return "", mark(ErrConflict, "a %s is running under this ID", found.memo.Kind)
	case found.memo.Fingerprint == wire.Fingerprint(watch):
		return ApplyKeep, nil
	}
	present, err := query[spec.Watch](ctx, c, id, wire.SpecQuery)
	if err != nil {
		return "", err
	}
	if err := feed.CheckChange(new(present.WithDefaults()), new(watch.WithDefaults())); err != nil {
		return "", mark(ErrInvalid, "%v", err)
	}
	return ApplyUpdate, nil
}
