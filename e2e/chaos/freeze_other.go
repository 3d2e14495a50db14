//go:build !unix

package main

import (
	"context"
	"errors"
	"time"
)

func (*process) freeze(context.Context, time.Duration, func()) error { return errors.ErrUnsupported }

func (*process) killWithChildren(context.Context) error { return errors.ErrUnsupported }
