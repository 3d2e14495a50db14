package foreground

import (
	"context"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

func TestASignalEndsACommandThatIsStuck(t *testing.T) {
	for name, c := range map[string]struct {
		steps  int           // 5 s each
		child  time.Duration // how long --exec runs
		stuck  bool
		second time.Duration // when another signal comes
		code   int
		after  time.Duration
	}{
		"stuck at once":               {stuck: true, code: exit.Interrupted, after: stopTimeout + lastWriteTimeout},
		"slow but moving":             {steps: 6, code: exit.OK, after: 30 * time.Second},
		"stuck after two steps":       {steps: 2, stuck: true, code: exit.Interrupted, after: 10*time.Second + stopTimeout + lastWriteTimeout},
		"a second signal":             {steps: 6, second: time.Second, code: exit.Interrupted, after: time.Second + lastWriteTimeout},
		"a slow child":                {child: time.Minute, code: exit.OK, after: time.Minute},
		"stuck after a child":         {child: 20500 * time.Millisecond, stuck: true, code: exit.Interrupted, after: 20*time.Second + stopTimeout + lastWriteTimeout},
		"a child and a second signal": {child: time.Minute, second: 20 * time.Second, code: exit.Interrupted, after: 20*time.Second + lastWriteTimeout},
		"an echo":                     {steps: 1, second: time.Millisecond, code: exit.OK, after: 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			unread, stderr := io.Pipe()
			defer func() { _ = unread.Close() }()
			console := NewConsole(io.Discard, stderr)
			signals := make(chan os.Signal, 2)
			signals <- os.Interrupt
			if c.second > 0 {
				time.AfterFunc(c.second, func() { signals <- os.Interrupt })
			}
			start := time.Now()
			code := console.UntilStopped(t.Context(), signals, func(ctx context.Context) int {
				<-ctx.Done()
				stop := console.keepAdvancing()
				select {
				case <-time.After(c.child):
				case <-t.Context().Done():
				}
				stop()
				for range c.steps {
					select {
					case <-time.After(5 * time.Second):
						console.advance()
					case <-t.Context().Done():
					}
				}
				if c.stuck {
					<-t.Context().Done()
				}
				return exit.OK
			})
			assert.Equal(t, c.code, code, name)
			assert.Equal(t, c.after, time.Since(start), name)
		})
	}
}
