// Package check is the source of named checks: the commands and Go functions in a worker's config.
package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/process"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxOutputBytes = 32 << 20

// ErrFatal marks a function's error that no retry would cure.
var ErrFatal = errors.New("fatal")

var errTooLarge = errors.New("its output is over the limit of 32 MiB")

// Check gives the body for some args, which are JSON. It takes no longer than limit.
type Check func(ctx context.Context, args []byte, limit time.Duration) ([]byte, error)

// Source holds a worker's checks by name.
type Source map[string]Check

// Do implements source.Source. The request must have a Timeout.
func (s Source) Do(ctx context.Context, request source.Request) (source.Response, *source.Error) {
	name := strings.TrimPrefix(request.URL, weburl.CheckPrefix)
	check, found := s[name]
	if !found {
		message := fmt.Sprintf("the worker's config has no check %q", name)
		if nearest := document.Nearest(name, slices.Collect(maps.Keys(s))); nearest != "" {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		}
		return source.Response{}, &source.Error{Kind: source.Refused, Message: message}
	}
	output, err := check(ctx, request.Body, request.Timeout)
	if err == nil && len(output) > maxOutputBytes {
		err = errTooLarge
	}
	if err != nil {
		return source.Response{}, failure(err)
	}
	return source.Response{URL: request.URL, Status: 200, Answer: "answered", Body: bytes.TrimPrefix(output, []byte("\uFEFF"))}, nil
}

func failure(err error) *source.Error {
	failed := &source.Error{Kind: source.Network, Sent: true, Message: weburl.Scrub(err.Error())}
	switch {
	case errors.Is(err, errTooLarge):
		failed.Kind = source.BodyTooLarge
	case errors.Is(err, process.ErrCannotRun):
		failed.Kind, failed.Sent = source.CheckFailed, false
	case errors.Is(err, ErrFatal), errors.Is(err, process.ErrRejected):
		failed.Kind = source.CheckFailed
	}
	return failed
}

// Command returns a check that runs a program with the args on its standard input. argv must not be empty.
func Command(argv []string) Check {
	argv = slices.Clone(argv)
	return func(ctx context.Context, args []byte, limit time.Duration) ([]byte, error) {
		var output cappedOutput
		err := process.Run(ctx, argv, limit, bytes.NewReader(slices.Concat(args, []byte("\n"))), &output)
		if output.overflowed {
			return nil, errTooLarge
		}
		return output.data, err
	}
}

type cappedOutput struct {
	data       []byte
	overflowed bool
}

func (o *cappedOutput) Write(p []byte) (int, error) {
	if o.overflowed = len(o.data)+len(p) > maxOutputBytes; o.overflowed {
		return 0, errTooLarge
	}
	o.data = append(o.data, p...)
	return len(p), nil
}

// Func returns a check that calls a host's function. One that outlives its context is abandoned, so that it cannot hold a run past its deadline.
func Func(f func(ctx context.Context, args []byte) ([]byte, error)) Check {
	return func(ctx context.Context, args []byte, limit time.Duration) ([]byte, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("its function did not finish within %s", spec.Duration(limit)))
		defer cancel()
		return source.Within(ctx, func() (output []byte, err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("its function panicked: %v", cause)
				}
			}()
			return f(ctx, args)
		})
	}
}
