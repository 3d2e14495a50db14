package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

const module = "github.com/pollkeeper/pollkeeper"

// buildOnce builds cmd/pollkeeper for the first test that needs it. It sets no flag that would miss
// the build cache, since the server takes minutes to compile.
func buildOnce(dir string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		path := filepath.Join(dir, "pollkeeper")
		if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, module+"/cmd/pollkeeper").CombinedOutput(); err != nil {
			return "", fmt.Errorf("go build: %w\n%s", err, output)
		}
		return path, nil
	})
}

// process is a run of the pollkeeper binary. Read its output after wait.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	log            *liveLog // what it has written to stderr so far
}

// liveLog can be read while it is written.
type liveLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *liveLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *liveLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// launch starts the binary in a home of its own, so that no Temporal profile or variable of the developer's applies.
func launch(t *testing.T, args ...string) *process {
	t.Helper()
	return launchWith(t, nil, args...)
}

// launchWith is launch with more variables, each as NAME=VALUE.
func launchWith(t *testing.T, variables []string, args ...string) *process {
	t.Helper()
	binary, err := shared.binary()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, binary, args...), log: new(liveLog)}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TEMPORAL_") || strings.HasPrefix(variable, "XDG_") || strings.HasPrefix(variable, "OTEL_")
	})
	p.cmd.Env = slices.Concat(p.cmd.Env, variables, []string{"HOME=" + p.cmd.Dir})
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, io.MultiWriter(&p.stderr, p.log)
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait() // fails if the test has waited already
	})
	require.NoError(t, p.cmd.Start())
	return p
}

// exits waits for the process and checks its exit code, which is -1 after a kill.
func (p *process) exits(want int) *process {
	p.t.Helper()
	_ = p.cmd.Wait() // the exit code says the same
	require.Equal(p.t, want, p.cmd.ProcessState.ExitCode(), "stdout:\n%s\nstderr:\n%s", &p.stdout, &p.stderr)
	return p
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	return p
}

// logs waits until the process has written some text to stderr.
func (p *process) logs(text string) *process {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) { assert.Contains(c, p.log.String(), text) }, patience, 20*time.Millisecond)
	return p
}

// receipt decodes the output of --json.
func (p *process) receipt() (receipt spec.Receipt) {
	p.t.Helper()
	require.NoError(p.t, json.Unmarshal(p.stdout.Bytes(), &receipt), p.stdout.String())
	return receipt
}

func specFile(t *testing.T, run spec.Spec) (path string) {
	t.Helper()
	encoded, err := spec.Encode(run)
	require.NoError(t, err)
	return writeFile(t, "spec.json", string(encoded))
}

func writeFile(t *testing.T, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
