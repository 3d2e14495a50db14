package engine

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const (
	checkDiskEvery = 2 * time.Second
	// remindEvery is the gap between warnings about a disk that stays full.
	remindEvery = time.Minute
)

// diskFault matches the words of SQLite and of the system for a write that the disk refused.
// Temporal passes them on as text only.
var diskFault = regexp.MustCompile(`database or disk is full|disk I/O error|no space left on device|disk quota exceeded|file too large`)

// diskMonitor warns when the state directory takes no more writes. Temporal itself would only keep retrying.
type diskMonitor struct {
	dir  string
	warn func(message string)

	mu       sync.Mutex
	warnedAt time.Time
}

func diskError(dir, cause string) error {
	return fmt.Errorf("the disk that holds the state directory %s is full or cannot be written (%s)", dir, cause)
}

func (m *diskMonitor) failed(cause string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.warnedAt) >= remindEvery {
		m.warnedAt = time.Now()
		m.warn(diskError(m.dir, cause).Error() + "; runs stand still, and go on when there is room")
	}
}

// recovered lets the next failure be reported at once.
func (m *diskMonitor) recovered() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.warnedAt = time.Time{}
}

// start checks the disk regularly, so that a full one is noticed even while the engine has nothing to write.
func (m *diskMonitor) start(checkRoom func() error) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { m.run(ctx, checkRoom) })
	return func() error {
		cancel()
		running.Wait()
		return nil
	}
}

func (m *diskMonitor) run(ctx context.Context, checkRoom func() error) {
	for full := false; times.Sleep(ctx, checkDiskEvery) == nil; {
		err := checkRoom()
		if err != nil {
			m.failed(err.Error())
		} else if full {
			m.recovered()
		}
		full = err != nil
	}
}
