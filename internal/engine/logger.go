package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"go.temporal.io/server/common/log/tag"
	"go.temporal.io/server/service/history/shard"
)

// fatalError is the panic value for a condition the server cannot go on from.
type fatalError string

func (e fatalError) Error() string { return string(e) }

// serverLogger passes on the server's errors, except those that starting and
// stopping cause.
type serverLogger struct {
	stopping context.Context
	out      *slog.Logger
	disk     *diskMonitor // If it is not nil, it gets the disk's errors instead.
}

func (serverLogger) Debug(string, ...tag.Tag) {}
func (serverLogger) Info(string, ...tag.Tag)  {}
func (serverLogger) Warn(string, ...tag.Tag)  {}

func (l serverLogger) Error(message string, tags ...tag.Tag) {
	if l.stopping.Err() != nil || slices.ContainsFunc(tags, isShardStarting) {
		return
	}
	for _, t := range tags {
		if cause := diskFault.FindString(errorIn(t)); cause != "" && l.disk != nil {
			l.disk.failed(cause)
			return
		}
	}
	l.out.LogAttrs(l.stopping, slog.LevelError, message, attributes(tags)...)
}

func errorIn(t tag.Tag) string {
	if t.Key() != "error" {
		return ""
	}
	return fmt.Sprint(t.Value())
}

// isShardStarting recognises the harmless error of a queue that read before its shard was up, and will try again.
func isShardStarting(t tag.Tag) bool {
	return errorIn(t) == shard.ErrShardStatusUnknown.Error()
}

func (l serverLogger) DPanic(message string, tags ...tag.Tag) { l.Error(message, tags...) }

func (serverLogger) Panic(message string, tags ...tag.Tag) {
	panic(fatalError(fmt.Sprintf("%s %v", message, attributes(tags))))
}

func (l serverLogger) Fatal(message string, tags ...tag.Tag) {
	// A service that is stopped before it began to serve calls that fatal.
	if l.stopping.Err() == nil {
		l.Panic(message, tags...)
	}
}

func attributes(tags []tag.Tag) []slog.Attr {
	attrs := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
	}
	return attrs
}
