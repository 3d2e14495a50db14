// Package file is the source of file URLs. It asks whether a path exists, and never reads it.
package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

const (
	maxLinks  = 40
	separator = string(filepath.Separator)
)

var errNotAllowed = errors.New("the path, with its links followed, is outside the folders that files lists in the worker's config")

// Source answers 200 for a path that exists, and 404 for one that does not.
type Source struct {
	// Folders are absolute. Any path in them may be asked about, unless a link leads out of them.
	Folders []string
	// Paths may be asked about just as they are written, wherever they lead.
	Paths []string
}

// Do implements source.Source. The request must have a Timeout.
func (s Source) Do(ctx context.Context, request source.Request) (source.Response, *source.Error) {
	ctx, cancel := context.WithTimeoutCause(ctx, request.Timeout, errors.New("the file system did not answer in time"))
	defer cancel()
	_, err := source.Within(ctx, func() (fs.FileInfo, error) { return s.stat(weburl.FilePath(request.URL)) })
	switch {
	case err == nil:
		return source.Response{URL: request.URL, Status: 200, Answer: "exists"}, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return source.Response{URL: request.URL, Status: 404, Answer: "missing"}, nil
	case errors.Is(err, errNotAllowed):
		return source.Response{}, &source.Error{Kind: source.Refused, Message: err.Error()}
	}
	return source.Response{}, &source.Error{Kind: source.Network, Sent: true, Message: err.Error()}
}

func (s Source) stat(path string) (fs.FileInfo, error) {
	if slices.Contains(s.Paths, path) {
		return os.Stat(path)
	}
	resolved := resolve(path)
	for _, folder := range s.Folders {
		if within, err := filepath.Rel(resolve(folder), resolved); err == nil && filepath.IsLocal(within) {
			return os.Stat(path)
		}
	}
	return nil, errNotAllowed
}

// resolve follows the links in a path, also if it does not exist. A link whose target is missing must be refused
// as one whose target exists is, or the refusal would tell which it is.
func resolve(path string) string {
	links := 0
	var follow func(path string) string
	follow = func(path string) string {
		folder, name := filepath.Split(strings.TrimRight(path, separator))
		if name == "" || folder == "" {
			return path
		}
		folder = follow(folder)
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if err != nil || links == maxLinks {
			return path
		}
		if links++; !filepath.IsAbs(target) {
			target = folder + separator + target // Join would drop a link that comes before "..".
		}
		return follow(target)
	}
	return follow(path)
}
