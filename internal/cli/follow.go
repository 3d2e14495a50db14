package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// follow shows a run's progress until it has a receipt.
func (a *app) follow(ctx context.Context, s *session, id string) (spec.Receipt, error) {
	defer a.progress.Clear()
	for status, err := range s.Follow(ctx, id) {
		if err != nil {
			return spec.Receipt{}, err
		}
		a.progress.Show(status, time.Now())
		if status.Receipt != nil {
			return *status.Receipt, nil
		}
	}
	return s.Result(ctx, id)
}

// followOrCancel cancels the run when ctx ends, and returns its receipt either way.
func (a *app) followOrCancel(ctx context.Context, s *session, id string) (spec.Receipt, error) {
	receipt, err := a.follow(ctx, s, id)
	if err == nil || ctx.Err() == nil {
		return receipt, err
	}
	if cause := context.Cause(ctx); errors.Is(cause, context.Canceled) {
		a.progress.Notef("Cancelling %s. Interrupt again to quit without its receipt.", id)
	} else {
		a.progress.Notef("Stopping %s: %v.", id, cause)
	}
	ctx = context.WithoutCancel(ctx)
	if err := cancelRun(ctx, s, id); err != nil {
		return receipt, err
	}
	return a.follow(ctx, s, id)
}

// followOrDetach leaves the run alone when ctx ends.
func (a *app) followOrDetach(ctx context.Context, s *session, id string) (spec.Receipt, error) {
	receipt, err := a.follow(ctx, s, id)
	if err == nil || ctx.Err() == nil {
		return receipt, err
	}
	err = fmt.Errorf("detached from %s, which is not cancelled", id)
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		err = fmt.Errorf("%w; %w", cause, err)
	}
	return receipt, err
}

func (a *app) followAsOwner(ctx context.Context, s *session, id string, f receiptFlags) error {
	receipt, err := a.followOrCancel(ctx, s, id)
	if err != nil {
		return err
	}
	return a.conclude(receipt, f)
}

func (a *app) followAsGuest(ctx context.Context, s *session, id string, f receiptFlags) error {
	receipt, err := a.followOrDetach(ctx, s, id)
	if err != nil {
		return err
	}
	return a.conclude(receipt, f)
}

func cancelRun(ctx context.Context, s *session, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.Cancel(ctx, id)
}
