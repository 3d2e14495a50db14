package pollkeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ApplyOptions adjust [Client.Apply].
type ApplyOptions struct {
	// DryRun checks everything and changes nothing.
	DryRun bool
	// Prune, if not empty, cancels the running watches that have all these labels and are not listed.
	Prune map[string]string
	// KeepPlace lets a watch go on under a changed url, with its keys, its pending events and its watermark.
	// The new URL must give the same list, as with a new page size. The watch needs an ID of its own.
	KeepPlace bool
	// StartOver has the IDs of listed watches that start from nothing, whether or not their specs have changed.
	// One that is running is cancelled first. Events that it has not delivered by its end are dropped.
	StartOver []string
}

// startOverTimeout is how long a cancelled watch is given to end, before it can start over.
const startOverTimeout = 2 * time.Minute

// Applied is what [Client.Apply] did, or would do, to one watch.
type Applied struct {
	ID     string      `json:"id"`
	Action ApplyAction `json:"action"`
}

// ApplyAction is what [Client.Apply] does to one watch.
type ApplyAction string

// The actions. The comment on each says when it is taken.
const (
	ApplyStart     ApplyAction = "start"      // the watch was not running
	ApplyUpdate    ApplyAction = "update"     // it was running with another spec
	ApplyKeep      ApplyAction = "keep"       // it was running with this spec
	ApplyCancel    ApplyAction = "cancel"     // it has the labels in Prune, and is not listed
	ApplyStartOver ApplyAction = "start-over" // its ID is in StartOver
)

// Apply starts or updates each watch, so that applying the same watches again changes nothing. It checks every watch, by itself
// and against what is running, before it changes any. After an error it returns the steps that were taken.
func (c *Client) Apply(ctx context.Context, watches []spec.Watch, options ApplyOptions) ([]Applied, error) {
	planned, err := c.planApply(ctx, watches, options)
	if err != nil {
		return nil, err
	}
	var steps []Applied
	for _, step := range planned {
		if !options.DryRun {
			if err := c.take(ctx, step); err != nil {
				return steps, fmt.Errorf("%s: %w", step.ID, err)
			}
		}
		steps = append(steps, step.Applied)
	}
	if !options.DryRun {
		c.awaitCancels(ctx, steps)
	}
	return steps, nil
}

// plannedStep is a step with what it takes to carry it out.
type plannedStep struct {
	Applied
	watch spec.Watch
	rule  feed.URLRule
}

func (c *Client) take(ctx context.Context, step plannedStep) (err error) {
	switch step.Action {
	case ApplyStart:
		_, err = c.start(ctx, step.watch, StartOptions{}, step.rule)
	case ApplyUpdate:
		name := wire.SpecUpdate
		if step.rule == feed.AnyURL {
			name = wire.KeepPlaceUpdate
		}
		_, err = c.replace(ctx, step.ID, name, step.watch)
	case ApplyStartOver:
		err = c.startOver(ctx, step.ID, step.watch)
	case ApplyCancel:
		err = c.Cancel(ctx, step.ID)
	}
	return err
}

// startOver cancels a watch if it runs, which lets it deliver its last events, and then starts it from nothing.
// If it stops in between, the watch still has its checkpoint.
func (c *Client) startOver(ctx context.Context, id string, watch spec.Watch) error {
	if err := c.Cancel(ctx, id); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, startOverTimeout)
	defer cancel()
	if _, err := c.Result(limited, id); err != nil && (limited.Err() != nil || c.isRunning(ctx, id)) {
		return fmt.Errorf("it is cancelled, but was not seen to end, so it has not started over; apply it again: %w", err)
	}
	if _, err := c.Start(ctx, watch, StartOptions{Fresh: true}); err != nil {
		return fmt.Errorf("it has not started over; apply it again: %w", err)
	}
	return nil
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
func (c *Client) planApply(ctx context.Context, watches []spec.Watch, options ApplyOptions) ([]plannedStep, error) {
	var steps []plannedStep
	var ids []string
	var faults []error
	listed := func(id string) bool { return slices.Contains(ids, id) }
	for _, watch := range watches {
		id := wire.IDOf(watch)
		step, err := c.planWatch(ctx, id, watch, options)
		if listed(id) {
			err = mark(ErrInvalid, "two watches have this ID; give each its own id")
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", id, err))
		}
		steps, ids = append(steps, step), append(ids, id)
	}
	for _, id := range options.StartOver {
		if !listed(id) {
			faults = append(faults, mark(ErrInvalid, "%q cannot start over, as none of these watches has that ID%s", id, document.DidYouMean(id, ids)))
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if len(options.Prune) == 0 {
		return steps, nil
	}
	running, err := c.List(ctx, ListOptions{Labels: options.Prune})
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
		if found.memo.Running && hasLabels(found.memo.Labels, options.Prune) {
			steps = append(steps, plannedStep{Applied: Applied{ID: run.ID, Action: ApplyCancel}})
		}
	}
	return steps, nil
}

func (c *Client) planWatch(ctx context.Context, id string, watch spec.Watch, options ApplyOptions) (plannedStep, error) {
	step := plannedStep{Applied: Applied{ID: id}, watch: watch}
	if _, err := checked(watch); err != nil {
		return step, err
	}
	found, err := c.describe(ctx, id)
	switch rule := feed.URLRule(options.KeepPlace); {
	case err != nil && !errors.Is(err, ErrNotFound):
	case err != nil && c.isRunning(ctx, id):
		err = mark(ErrConflict, "this ID belongs to another workflow; choose another id")
	case found.memo.Running && found.memo.Kind != spec.KindWatch:
		err = mark(ErrConflict, "a %s is running under this ID", found.memo.Kind)
	case slices.Contains(options.StartOver, id):
		if step.Action, err = ApplyStartOver, nil; found.memo.Running { // a watch that no worker answers for would be cancelled, and not started
			_, err = query[spec.Watch](ctx, c, id, wire.SpecQuery)
		}
	case !found.memo.Running:
		step.Action, step.rule = ApplyStart, rule
		_, err = c.startingPoint(ctx, watch, found, rule)
	case found.memo.Fingerprint == wire.Fingerprint(watch):
		step.Action = ApplyKeep
	default:
		step.Action = ApplyUpdate
		step.rule, err = c.planUpdate(ctx, id, watch, rule)
	}
	return step, err
}

// planUpdate checks a running watch's new spec against a rule, and returns the strictest rule that takes it.
// Workers of an earlier release know only the update that keeps the url.
func (c *Client) planUpdate(ctx context.Context, id string, watch spec.Watch, rule feed.URLRule) (feed.URLRule, error) {
	present, err := query[spec.Watch](ctx, c, id, wire.SpecQuery)
	if err != nil {
		return rule, err
	}
	from, to := present.WithDefaults(), watch.WithDefaults()
	if err := feed.CheckChange(&from, &to, rule); err != nil {
		return rule, mark(ErrInvalid, "%v", err)
	}
	return from.URL != to.URL, nil
}
