package connect

import (
	"context"
	"errors"
	"os"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const ownerCheckEvery = 200 * time.Millisecond

var errOwnerLeft = errors.New("the process that owned the state directory has exited")

// Use runs body against the Temporal that flags name, and makes no request to a polled API. If the process that owns the state
// directory exits meanwhile, body is called again with a new session.
func (c Connector) Use(ctx context.Context, flags Flags, body func(context.Context, *Session) error) error {
	t, err := flags.Choose(false)
	if err != nil {
		return err
	}
	if flags.config.File != "" && t.External != nil {
		return exit.Usagef("--config is for --state; the workers of an external Temporal use the store in their own config")
	}
	config, err := flags.config.Load()
	if err != nil {
		return err
	}
	return c.UseTarget(ctx, t, func(ctx context.Context, s *Session) error {
		if !s.OwnsEngine {
			return body(ctx, s)
		}
		if err := s.hostWorkflows(config.Store); err != nil {
			return err
		}
		err := body(ctx, s)
		if flags.config.File == "" {
			err = suggestConfig(err, t.StateDir)
		}
		return err
	})
}

// UseTarget is like [Connector.Use], but hosts no worker. It reaches a state directory through the process that owns it, and
// opens the directory itself if there is none.
func (c Connector) UseTarget(ctx context.Context, t Target, body func(context.Context, *Session) error) error {
	if entries, _ := os.ReadDir(t.StateDir); t.StateDir != "" && len(entries) == 0 {
		return exit.Usagef("--state: %s is not a state directory; wait, watch, run and dev create one", t.StateDir)
	}
	c.Progress.Notef("Using %s.", t)
	if t.External != nil {
		return c.useDirectly(ctx, t, body)
	}
	for {
		address, owned, err := statedir.Owner(ctx, t.StateDir)
		if err != nil {
			return err
		}
		if owned {
			err = c.useOwner(ctx, t, address, body)
		} else {
			err = c.useDirectly(ctx, t, body)
		}
		if !errors.Is(err, errOwnerLeft) && !errors.Is(err, statedir.ErrOwned) {
			return err
		}
	}
}

func (c Connector) useDirectly(ctx context.Context, t Target, body func(context.Context, *Session) error) error {
	s, err := c.Open(ctx, t)
	if err != nil {
		return err
	}
	defer s.Close()
	return body(ctx, s)
}

// useOwner returns errOwnerLeft if the owner exits before body is done. An owner exits as soon as its own run ends.
func (c Connector) useOwner(ctx context.Context, t Target, address string, body func(context.Context, *Session) error) error {
	left := func() bool {
		now, _, err := statedir.Owner(ctx, t.StateDir)
		return err == nil && now != address
	}
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for !left() {
			if times.Sleep(watched, ownerCheckEvery) != nil {
				return
			}
		}
	}()

	s, err := c.dial(watched, t, client.Options{HostPort: address})
	if err == nil {
		defer s.Close()
		err = body(watched, s)
	}
	if _, final := errors.AsType[*exit.Error](err); err != nil && !final && left() {
		return errOwnerLeft
	}
	return err
}
