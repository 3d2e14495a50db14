package cli

import (
	"context"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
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
		"stuck at once":               {stuck: true, code: exitInterrupted, after: stopPatience + lastWords},
		"slow but moving":             {steps: 6, code: exitOK, after: 30 * time.Second},
		"stuck after two steps":       {steps: 2, stuck: true, code: exitInterrupted, after: 10*time.Second + stopPatience + lastWords},
		"a second signal":             {steps: 6, second: time.Second, code: exitInterrupted, after: time.Second + lastWords},
		"a slow child":                {child: time.Minute, code: exitOK, after: time.Minute},
		"stuck after a child":         {child: 20500 * time.Millisecond, stuck: true, code: exitInterrupted, after: 20*time.Second + stopPatience + lastWords},
		"a child and a second signal": {child: time.Minute, second: 20 * time.Second, code: exitInterrupted, after: 20*time.Second + lastWords},
		"an echo":                     {steps: 1, second: time.Millisecond, code: exitOK, after: 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			unread, stderr := io.Pipe()
			defer func() { _ = unread.Close() }()
			a := &app{progress: view.NewProgress(view.Screen{Out: stderr}), advanced: make(chan struct{}, 1)}
			signals := make(chan os.Signal, 2)
			signals <- os.Interrupt
			if c.second > 0 {
				time.AfterFunc(c.second, func() { signals <- os.Interrupt })
			}
			start := time.Now()
			code := a.untilStopped(t.Context(), signals, func(ctx context.Context) int {
				<-ctx.Done()
				stop := a.keepAdvancing()
				select {
				case <-time.After(c.child):
				case <-t.Context().Done():
				}
				stop()
				for range c.steps {
					select {
					case <-time.After(5 * time.Second):
						a.advance()
					case <-t.Context().Done():
					}
				}
				if c.stuck {
					<-t.Context().Done()
				}
				return exitOK
			})
			assert.Equal(t, c.code, code, name)
			assert.Equal(t, c.after, time.Since(start), name)
		})
	}
}
