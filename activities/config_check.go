package activities

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source/check"
	"github.com/pollkeeper/pollkeeper/internal/source/file"
)

// Check is something on the worker that a wait or watch polls in place of a URL. Set exactly one field.
// It must only read, as it is run again and again. Its args come from whoever may start a run.
type Check struct {
	// Command is a program and its arguments, run without a shell for poll.timeout at most. Its standard input is the
	// spec's args, as JSON on one line, and its output of up to 32 MiB is the body.
	// Exit code 0 is an answer, 65 ends the run, and any other is retried.
	Command []string `json:"command,omitempty"`
	// Func gets the spec's args as JSON, and returns the body. [CheckFunc] makes one that has types. It is called
	// concurrently, and is not waited for once its context ends. An error or a panic, whose text is shown and stored, is retried.
	// An error that wraps [ErrFatal] ends the run.
	Func func(ctx context.Context, args []byte) ([]byte, error) `json:"-"`
}

// ErrFatal is what a [Check]'s function wraps when a retry is of no use. The run ends as observation_error, with the reason check_failed.
var ErrFatal = check.ErrFatal

// CheckFunc returns a check that decodes the spec's args into an A, and whose body is what f returns, as JSON. A []byte is
// the body as it is. Args that do not fit A, as with an unknown field, end the run.
func CheckFunc[A, B any](f func(ctx context.Context, args A) (B, error)) Check {
	return Check{Func: func(ctx context.Context, encoded []byte) ([]byte, error) {
		var args A
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&args); err != nil {
			return nil, fmt.Errorf("%w: args: %w", ErrFatal, err)
		}
		body, err := f(ctx, args)
		if raw, isRaw := any(body).([]byte); isRaw || err != nil {
			return raw, err
		}
		if encoded, err = json.Marshal(body); err != nil {
			return nil, fmt.Errorf("%w: the function's result: %w", ErrFatal, err)
		}
		return encoded, nil
	}}
}

func (c Config) checks() (check.Source, error) {
	checks := make(check.Source, len(c.Checks))
	for _, name := range slices.Sorted(maps.Keys(c.Checks)) {
		switch given, path := c.Checks[name], "checks."+name; {
		case !weburl.IsCheckName(name):
			return nil, document.Errorf("checks", "a name has 1 to 100 letters, digits and . _ -, unlike %.100q", name)
		case (len(given.Command) > 0) == (given.Func != nil):
			return nil, document.Errorf(path, "set command (or, in Go, either that or Func)")
		case given.Func != nil:
			checks[name] = check.Func(given.Func)
		case given.Command[0] == "":
			return nil, document.Errorf(path+".command", "must start with a program, such as [./status, --json]")
		default:
			checks[name] = check.Command(given.Command)
		}
	}
	return checks, nil
}

func (c Config) files() (file.Source, error) {
	files := file.Source{Paths: c.FilePaths}
	for _, listed := range c.Files {
		folder, err := filepath.Abs(listed)
		if listed == "" || err != nil {
			return files, document.Errorf("files", "%q is not the path of a folder", listed)
		}
		files.Folders = append(files.Folders, folder)
	}
	return files, nil
}
