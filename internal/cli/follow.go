package cli

import (
	"context"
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

// followAsOwner cancels the run when ctx ends, and gives its receipt either way.
func (a *app) followAsOwner(ctx context.Context, s *session, id string, f receiptFlags) error {
	receipt, err := a.follow(ctx, s, id)
	if err != nil && ctx.Err() != nil {
		a.progress.Notef("Cancelling %s. Interrupt again to quit without its receipt.", id)
		ctx = context.WithoutCancel(ctx)
		if err := cancelRun(ctx, s, id); err != nil {
			return err
		}
		receipt, err = a.follow(ctx, s, id)
	}
	if err != nil {
		return err
	}
	return a.conclude(receipt, f)
}

// followAsGuest leaves the run alone when ctx ends.
func (a *app) followAsGuest(ctx context.Context, s *session, id string, f receiptFlags) error {
	receipt, err := a.follow(ctx, s, id)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("detached from %s, which is not cancelled", id)
	}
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
