package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
)

const ownerCheckEvery = 200 * time.Millisecond

var errOwnerLeft = errors.New("the process that owned the state directory has exited")

// visitor is the body of a command that looks at or steers runs that exist. It may be
// called again, with a new session, if the state directory's owner exits under it.
type visitor func(context.Context, *session) error

// visit runs body against the Temporal that flags name, and makes no request to a polled API.
func (a *app) visit(ctx context.Context, flags targetFlags, body visitor) error {
	t, err := flags.choose(false)
	if err != nil {
		return err
	}
	return a.visitTarget(ctx, t, func(ctx context.Context, s *session) error {
		if s.ownsEngine {
			if err := s.hostWorkflows(); err != nil {
				return err
			}
		}
		return body(ctx, s)
	})
}

// visitTarget goes through a state directory's owner if it has one, and otherwise opens it, with no worker.
func (a *app) visitTarget(ctx context.Context, t target, body visitor) error {
	if t.stateDir != "" && !holdsFiles(t.stateDir) {
		return usagef("--state: %s is not a state directory; wait, watch, run and dev create one", t.stateDir)
	}
	a.progress.Notef("Using %s.", t)
	if t.external != nil {
		return a.visitDirectly(ctx, t, body)
	}
	for {
		address, owned, err := statedir.Owner(ctx, t.stateDir)
		if err != nil {
			return err
		}
		if owned {
			err = visitOwner(ctx, t, address, body)
		} else {
			err = a.visitDirectly(ctx, t, body)
		}
		if !errors.Is(err, errOwnerLeft) && !errors.Is(err, statedir.ErrOwned) {
			return err
		}
	}
}

func (a *app) visitDirectly(ctx context.Context, t target, body visitor) error {
	s, err := a.open(ctx, t)
	if err != nil {
		return err
	}
	defer s.close()
	return body(ctx, s)
}

// visitOwner gives errOwnerLeft if the owner exits first, as it does the moment its own run ends.
func visitOwner(ctx context.Context, t target, address string, body visitor) error {
	left := func() bool {
		now, _, err := statedir.Owner(ctx, t.stateDir)
		return err == nil && now != address
	}
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for !left() {
			select {
			case <-watched.Done():
				return
			case <-time.After(ownerCheckEvery):
			}
		}
	}()

	s, err := dial(watched, t, client.Options{HostPort: address}, quiet())
	if err == nil {
		defer s.close()
		err = body(watched, s)
	}
	if _, final := errors.AsType[*exitError](err); err != nil && !final && left() {
		return errOwnerLeft
	}
	return err
}

func holdsFiles(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) > 0
}
