//go:build unix

package sink

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const childFile = "SINK_TEST_FILE"

// child runs the calling test again in a process of its own, with childFile set.
func child(t *testing.T, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childFile+"="+path)
	return cmd
}

func TestFileIsSharedByProcessesThatGetKilled(t *testing.T) {
	const batches, size = 20, 50
	watches := []string{"a", "b"}
	if path := os.Getenv(childFile); path != "" {
		for i := range batches {
			for _, w := range watches {
				require.NoError(t, File(path).Deliver(t.Context(), w, numbered(w, w, i*size+1, (i+1)*size)))
			}
			fmt.Println(i)
		}
		return
	}
	path := filepath.Join(t.TempDir(), "events")
	for killAfter := 1; killAfter < batches/2; killAfter += 2 {
		cmd := child(t, path)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		progress := bufio.NewScanner(out)
		for range killAfter {
			require.True(t, progress.Scan())
		}
		require.NoError(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
	rivals := []*exec.Cmd{child(t, path), child(t, path), child(t, path)}
	for _, cmd := range rivals {
		require.NoError(t, cmd.Start())
	}
	for _, cmd := range rivals {
		require.NoError(t, cmd.Wait())
	}
	got := map[string]string{}
	for line := range strings.Lines(read(t, path)) {
		got[line[len(`{"id":"`):][:1]] += line
	}
	assert.Equal(t, map[string]string{"a": linesOf(numbered("a", "a", 1, batches*size)), "b": linesOf(numbered("b", "b", 1, batches*size))}, got)

	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestFileTakesBackAWriteThatDoesNotFit(t *testing.T) {
	if path := os.Getenv(childFile); path != "" {
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: 1000}))
		require.NoError(t, File(path).Deliver(t.Context(), "w", numbered("w", "a", 1, 2)))
		require.ErrorIs(t, File(path).Deliver(t.Context(), "w", numbered("w", "a", 3, 100)), syscall.EFBIG)
		return
	}
	path := filepath.Join(t.TempDir(), "events")
	out, err := child(t, path).CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Equal(t, linesOf(numbered("w", "a", 1, 2)), read(t, path))
}

func TestCommandGetsOneLineAndNoShell(t *testing.T) {
	path, events := filepath.Join(t.TempDir(), "$HOME; *"), numbered("w", "a", 1, 2)
	require.NoError(t, Command([]string{"tee", path}).Deliver(t.Context(), "w", events))
	assert.Regexp(t, `^\{"type":"pollkeeper.events","timestamp":"[^"]+Z","data":.*\n$`, read(t, path))
	assert.Contains(t, read(t, path), `{"events":[`+strings.Replace(strings.TrimSpace(linesOf(events)), "\n", ",", 1)+"]}}")
}

func TestCommandGoesByItsExitCode(t *testing.T) {
	run := func(argv ...string) error {
		return Command(argv).Deliver(t.Context(), "w", numbered("w", "a", 1, 5000))
	}
	assert.NoError(t, run("true"))
	assert.EqualError(t, run("false"), "command false failed: exit status 1")
	assert.ErrorContains(t, run("no-such-program"), "not found")
	err := run("sh", "-c", "seq 50000 >&2; echo 'see https://u:p@a.test/x?key=1 for more' >&2; exit 3")
	assert.Regexp(t, `(?s)^command sh failed: exit status 3: ….{100,300}50000\nsee https://a.test/x for more$`, err.Error())

	slow := &command{argv: []string{"sleep", "60"}, limit: 10 * time.Millisecond}
	assert.EqualError(t, slow.Deliver(t.Context(), "w", numbered("w", "a", 1, 1)), "command sleep did not finish within 10ms")
}

func TestCancelKillsTheCommandsChildren(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		script := `(sleep 20; echo survived) > "$0" & wait`
		done <- Command([]string{"sh", "-c", script, path}).Deliver(ctx, "w", numbered("w", "a", 1, 1))
	}()
	pipe, err := os.Open(path) // returns once the child has opened it
	require.NoError(t, err)
	defer func() { _ = pipe.Close() }()
	cancel()
	said, err := io.ReadAll(pipe)
	require.NoError(t, err)
	assert.Empty(t, string(said))
	assert.EqualError(t, <-done, "command sh was cancelled")
}
