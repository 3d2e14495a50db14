package origin

import (
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

// Clock is the time as a Gate sees it.
type Clock interface {
	Now() time.Time
	// Sleep returns early when the context ends.
	Sleep(ctx context.Context, d time.Duration)
}

// SystemClock is the real time.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) { _ = times.Sleep(ctx, d) }
