//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	mib           = 1 << 20
	workerDataCap = 3072 * mib
	workerPeakRSS = 2048 * mib
)

// limitedWorker serves a new stage from a process of its own, with a cap on its memory.
func limitedWorker(t *testing.T, args ...string) (*stage, *process) {
	_, _ = shared.binary() // before the stage's clock starts; launch reports a failure
	s := newStage(t)
	worker := launch(t, append([]string{"worker", "--address", shared.address, "--task-queue", s.queue}, args...)...)
	worker.limit(unix.RLIMIT_DATA, workerDataCap)
	return s, worker
}

func (p *process) limit(resource int, size uint64) {
	var limit unix.Rlimit
	require.NoError(p.t, unix.Prlimit(p.cmd.Process.Pid, resource, nil, &limit))
	limit.Cur = min(size, limit.Max)
	require.NoError(p.t, unix.Prlimit(p.cmd.Process.Pid, resource, &limit, nil))
}

// compressedSpaces answers with size bytes of spaces, compressed.
func compressedSpaces[W io.WriteCloser](coding string, size int, open func(io.Writer) W) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", coding)
		out, spaces := open(w), bytes.Repeat([]byte(" "), mib)
		for range size / mib {
			_, _ = out.Write(spaces) // the worker may have hung up
		}
		_ = out.Close()
	}
}

func endlessBody(w http.ResponseWriter, _ *http.Request) {
	spaces := bytes.Repeat([]byte(" "), mib)
	for err := error(nil); err == nil; {
		_, err = w.Write(spaces)
	}
}

func doneWith(value string) http.HandlerFunc { return body(`{"status":"done","v":` + value + `}`) }

func listOfCopies(element string, size int) string {
	return "[" + strings.Repeat(element+",", size/(len(element)+1)) + element + "]"
}

// noisyPage lists one new item that compresses to about size bytes.
func noisyPage(size int) string {
	random := make([]byte, size)
	_, _ = rand.Read(random)
	return fmt.Sprintf(`[{"id":%q,"v":"%x"}]`, rand.Text(), random)
}

// growingList lists one more item at each request, up to most.
func growingList(most int64) http.HandlerFunc {
	var count atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		var items []map[string]int64
		for id := range min(count.Add(1), most) {
			items = append(items, map[string]int64{"id": id})
		}
		_ = json.NewEncoder(w).Encode(items)
	}
}

func rootListWatch(url string) spec.Watch {
	return spec.Watch{Endpoint: jobWait(url).Endpoint, Items: "."}
}

func TestAWorkerRefusesWhatIsPastALimitAndCarriesOn(t *testing.T) {
	s, worker := limitedWorker(t)
	var finished atomic.Bool
	healthyWait := s.start(jobWait(newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		state(map[bool]string{false: "running", true: "done"}[finished.Load()])(w, r)
	}).url))
	healthyWatch := s.start(rootListWatch(newAPI(t, growingList(1000)).url))

	// run starts all the cases at once. One with no refusal must be satisfied.
	type limitCase struct {
		spec    spec.Spec
		refusal string
	}
	run := func(cases map[string]limitCase) {
		ids := map[string]string{}
		for name, c := range cases {
			ids[name] = s.start(c.spec)
		}
		for name, c := range cases {
			receipt := s.result(ids[name])
			if c.refusal == "" {
				assert.Equal(t, spec.Satisfied, receipt.Outcome, "%s: %s", name, receipt.Message)
			} else if assert.Equal(t, spec.ReasonTooLarge, receipt.Reason, "%s: %s", name, receipt.Message) {
				assert.Regexp(t, "("+c.refusal+`).*; \w+`, receipt.Message, "%s: the limit, then the way out", name)
			}
		}
	}
	waitOn := func(reply http.HandlerFunc) spec.Spec { return jobWait(newAPI(t, reply).url) }
	evaluate := func(source string) spec.Spec {
		wait := jobWait(newAPI(t, state("done")).url)
		wait.Output = source
		return wait
	}
	page := func(items string) spec.Spec {
		watch := rootListWatch(newAPI(t, body(items)).url)
		watch.Once, watch.Start = true, "now"
		return watch
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	newZstd := func(w io.Writer) *zstd.Encoder { encoder, _ := zstd.NewWriter(w); return encoder }
	newBrotli := func(w io.Writer) *brotli.Writer { return brotli.NewWriterLevel(w, 1) }
	heavy := doneWith(listOfCopies(`{"a":0}`, 9*mib))

	run(map[string]limitCase{
		"32 MiB":        {waitOn(doneWith(`"` + strings.Repeat("a", 32*mib-24) + `"`)), ""},
		"gzip bomb":     {waitOn(compressedSpaces("gzip", 128*mib, gzip.NewWriter)), "32 MiB"},
		"brotli bomb":   {waitOn(compressedSpaces("br", 128*mib, newBrotli)), "32 MiB"},
		"zstd bomb":     {waitOn(compressedSpaces("zstd", 128*mib, newZstd)), "32 MiB"},
		"endless body":  {waitOn(endlessBody), "32 MiB"},
		"500 deep":      {waitOn(doneWith(nested(499))), ""},
		"a million":     {waitOn(doneWith(nested(1e6))), "500 deep"},
		"a full page":   {page(noisyPage(480 << 10)), ""},
		"a larger page": {page(noisyPage(2 * mib)), "512 KiB"},
		"many items":    {page(listOfCopies("0", 2*mib)), "500000"},
	})
	run(map[string]limitCase{
		"zeros":         {waitOn(doneWith(listOfCopies("0", 31*mib))), "512 MiB"},
		"empty objects": {waitOn(doneWith(listOfCopies("{}", 31*mib))), "512 MiB"},
		"heavy 1":       {waitOn(heavy), ""},
		"heavy 2":       {waitOn(heavy), ""},
		"heavy 3":       {waitOn(heavy), ""},
	})
	run(map[string]limitCase{
		"endless": {evaluate(`until(false; .)`), "5s"},
		"product": {evaluate(`"a" * 2e9`), "128 MiB"},
		"shared":  {evaluate(`reduce range(60) as $i (0; [., .])`), "128 MiB"},
		"deep":    {evaluate(`reduce range(1e4) as $i (0; [.])`), "1000 deep"},
	})
	// These fill the heap, which is shared, so a slow expression beside them could be refused for their memory.
	run(map[string]limitCase{
		"repeat":    {evaluate(`[repeat(1)]`), "256 MiB|5s"},
		"range":     {evaluate(`[range(1e9)]`), "256 MiB|5s"},
		"recursion": {evaluate(`def f: [f]; f`), "256 MiB|5s"},
	})
	run(map[string]limitCase{"doubling": {evaluate(`reduce range(60) as $i ("a"; . + .)`), "256 MiB|5s"}})

	assert.Len(t, s.result(s.start(evaluate(`"a" * 262142`))).Output, 256<<10)
	over := s.result(s.start(evaluate(`"a" * 5e6`)))
	requireEnding(t, over, spec.Satisfied, spec.ReasonState)
	assert.Contains(t, strings.Join(over.Warnings, "\n"), "256 KiB; select less")

	finished.Store(true)
	requireEnding(t, s.result(healthyWait), spec.Satisfied, spec.ReasonState)
	before := s.until(healthyWatch, func(status spec.Status) bool { return status.Feed != nil })
	s.until(healthyWatch, func(status spec.Status) bool { return status.Spent.Polls > before.Spent.Polls })
	requireEnding(t, s.cancel(healthyWatch), spec.Cancelled, spec.ReasonRequested)
	peak := worker.signal(os.Kill).exits(-1).cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	t.Logf("the worker's peak RSS was %d MiB", peak/mib)
	assert.Less(t, int64(peak), int64(workerPeakRSS))
}

// The limit on a file's size stands in for a full disk: both cut a write short.
func TestAFileSinkWithNoRoomHoldsPollingAndLosesNothing(t *testing.T) {
	t.Parallel()
	const items = 20
	path := filepath.Join(t.TempDir(), "events.ndjson")
	s, worker := limitedWorker(t, "--config", writeFile(t, "worker.yaml", fmt.Sprintf("sinks: {archive: {file: %q}}", path)))
	worker.limit(unix.RLIMIT_FSIZE, 1000)
	list := newAPI(t, growingList(items))
	watch := rootListWatch(list.url)
	watch.Deliver.Sink = "archive"
	watch.Unhealthy.FailingFor = watch.Poll.Every
	keys := func() (keys []string) {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range bytes.Lines(data) {
			var event spec.Event
			require.NoError(t, json.Unmarshal(line, &event), "a torn line")
			keys = append(keys, event.Key)
		}
		return keys
	}

	id := s.start(watch)
	full := s.until(id, func(status spec.Status) bool { return strings.Contains(status.Unhealthy, "file too large") })
	assert.Contains(t, full.Unhealthy, path)
	assert.LessOrEqual(t, list.requests(), full.Feed.Delivered+2, "polling is held")

	worker.limit(unix.RLIMIT_FSIZE, unix.RLIM_INFINITY)
	s.until(id, func(status spec.Status) bool { return status.Feed.Delivered == items && status.Unhealthy == "" })
	s.cancel(id)
	var want []string
	for id := range items {
		want = append(want, strconv.Itoa(id))
	}
	assert.Equal(t, want, keys())
}

func TestAFullInboxHoldsPollingUntilItIsRead(t *testing.T) {
	t.Parallel()
	s, _ := limitedWorker(t)
	list := newAPI(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, noisyPage(100<<10)) })
	watch := rootListWatch(list.url)
	watch.Unhealthy.FailingFor = watch.Poll.Every

	id := s.start(watch)
	s.until(id, func(status spec.Status) bool { return strings.Contains(status.Unhealthy, "inbox has been full") })
	events, err := s.Inbox(s.ctx, id)
	require.NoError(t, err)
	require.Len(t, events, 3, "the third page passes 256 KiB")
	assert.Equal(t, 3, list.requests())

	require.NoError(t, s.Ack(s.ctx, id, events[2].ID))
	s.until(id, func(status spec.Status) bool { return status.Spent.Polls > 3 })
	s.cancel(id)
}
