package credential

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/singleflight"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecretBytes = 64 << 10

// Error says why a secret could not be read. It never holds the secret.
type Error struct {
	Message string
	// Outage is true if a later read may well succeed.
	Outage bool
}

func (e *Error) Error() string { return e.Message }

// Secret reads one secret value. It is safe for concurrent use.
type Secret interface {
	// Read returns the current value. rejected, if not empty, is a value that a
	// server refused, and is not served from a cache. Errors are of type *Error.
	Read(ctx context.Context, rejected string) (string, error)
}

// Env is the secret in the environment variable of this name.
type Env string

// Read implements Secret.
func (e Env) Read(context.Context, string) (string, error) {
	place := "environment variable " + string(e)
	value, set := os.LookupEnv(string(e))
	if !set {
		return "", &Error{Message: place + " is not set"}
	}
	return clean(place, value)
}

// Func is the secret that a host's function gives. It is called for each request.
type Func func(context.Context) (string, error)

// Read implements Secret. The function's error is left out: it may quote a secret.
func (f Func) Read(ctx context.Context, _ string) (string, error) {
	value, err := f(ctx)
	if err != nil {
		return "", &Error{Message: "the secret's function returned an error", Outage: true}
	}
	return clean("the result of the secret's function", value)
}

// File returns the secret in a file. The file is read for each request, since a
// modification time can miss a quick change.
func File(path string) Secret { return &file{path: path} }

type file struct {
	path   string
	worked atomic.Bool
}

func (f *file) Read(context.Context, string) (string, error) {
	place := "file " + f.path
	data, err := readStart(f.path)
	if err != nil {
		return "", &Error{Message: fmt.Sprintf("cannot read %s: %v", place, errors.Unwrap(err))}
	}
	if len(data) == 0 && f.worked.Load() {
		// A file that is rewritten in place is empty for a moment.
		return "", &Error{Message: place + " is empty", Outage: true}
	}
	value, err := clean(place, string(data))
	if err == nil {
		f.worked.Store(true)
	}
	return value, err
}

func readStart(path string) ([]byte, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	return io.ReadAll(io.LimitReader(in, maxSecretBytes+1))
}

// await returns the result of a read that several callers share. If the context ends first, the read
// goes on, so that a later caller finds its result.
func await(ctx context.Context, read <-chan singleflight.Result, unfinished string) (string, error) {
	select {
	case result := <-read:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", &Error{Message: unfinished, Outage: true}
	}
}

// clean drops the BOM and final newline that editors and shells add, and refuses a secret that cannot be sent.
func clean(place, raw string) (string, error) {
	value, _, err := transform.String(textunicode.BOMOverride(transform.Nop), raw)
	value = strings.TrimRight(value, "\r\n")
	switch {
	case len(raw) > maxSecretBytes:
		return "", &Error{Message: place + " is over the 64 KiB limit for a secret"}
	case err != nil || !utf8.ValidString(value):
		return "", &Error{Message: place + " is not UTF-8 text"}
	case strings.TrimSpace(value) == "":
		return "", &Error{Message: place + " is empty"}
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", &Error{Message: place + " holds a line break or another control character; a secret is one line of text"}
	}
	return value, nil
}
