// Package world is the chaos run's fixture: scripted jobs and changing feeds behind a faulty API
// that keeps its own request log, and the specs that poll them.
package world

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// Credential is the credential that every spec names. Its value says which worker sent a request.
	Credential = "worker"
	// WorkerHeader is the header in which that value is sent.
	WorkerHeader = "X-Worker"
	// Check is the named check that some waits poll. It must GET the URL that its args hold, with that header.
	Check = "get"

	// A Retry-After holds back a whole origin, so there are several.
	origins = 16

	holdingPath = "/holding/"
)

// World serves on loopback until it is closed.
type World struct {
	Waits, Watches []*Target
	// Movers are the watches that start without a store, and are to be given one while they run.
	Movers []*Target

	random  *rand.Rand
	servers []*httptest.Server
	byID    map[string]*Target
	ambush  chan chan<- Caught
}

// Target is a job or a feed, with the spec that polls it.
type Target struct {
	Spec spec.Spec

	origin   string
	release1 bool

	mu     sync.Mutex
	run    judge.Run
	faults *rand.Rand
	owning owning
	job    *job
	feed   *feed
	mirror *mirror // wraps feed, for a watch that sends deletions
}

// Caught is a request that has been logged, and gets no response until Release is called.
type Caught struct {
	Worker  string
	Release func()
}

// New starts a world. The seed fixes every spec, script, sequence of faults and sequence of changes.
func New(seed uint64, waits, watches int) (*World, error) {
	w := &World{random: rand.New(rand.NewPCG(seed, 0)), byID: map[string]*Target{}, ambush: make(chan chan<- Caught)}
	for range origins {
		w.servers = append(w.servers, httptest.NewServer(http.HandlerFunc(w.serve)))
	}
	for n := range waits + watches {
		var target *Target
		var fields string
		if n < waits {
			target = w.newTarget(fmt.Sprintf("wait-%03d", n))
			w.Waits, fields = append(w.Waits, target), target.setUpJob(n, w.random)
		} else {
			target = w.newTarget(fmt.Sprintf("watch-%02d", n-waits))
			w.Watches, fields = append(w.Watches, target), target.setUpFeed(n-waits, fork(w.random))
		}
		if err := target.parse(fields); err != nil {
			w.Close()
			return nil, err
		}
	}
	return w, nil
}

// newTarget serves a target from the next origin in turn.
func (w *World) newTarget(id string) *Target {
	w.byID[id] = &Target{origin: w.servers[len(w.byID)%origins].URL, faults: fork(w.random), run: judge.Run{ID: id, Moves: judge.Tally{}}}
	return w.byID[id]
}

func fork(random *rand.Rand) *rand.Rand {
	return rand.New(rand.NewPCG(random.Uint64(), random.Uint64()))
}

func (t *Target) parse(fields string) (err error) {
	text := fmt.Sprintf("id: %s\n%s\nretry: {attempts: 4, initial: 300ms, max: 2s}\n%s", t.ID(), t.address(), fields)
	if t.Spec, err = spec.ParseAs(t.run.Kind, []byte(text)); err != nil {
		return fmt.Errorf("the spec of %s: %w", t.ID(), err)
	}
	switch s := t.Spec.(type) {
	case spec.Wait:
		t.run.Budget, t.run.Cost, t.run.Confirmations = s.Budget, s.Cost, s.Confirmations
		t.run.Abandons = s.Abandon != nil
	case spec.Watch:
		t.run.Budget, t.run.Cost = s.Budget, s.Cost
	default:
		return fmt.Errorf("the spec of %s is a %T, not a wait or watch", t.ID(), s)
	}
	return nil
}

// address returns the YAML that says what to poll.
func (t *Target) address() string {
	url := t.origin + "/" + t.ID()
	if t.job != nil && t.job.form == command {
		return fmt.Sprintf("check: %s\nargs: %s", Check, url)
	}
	return t.owning.fields(url) + "\ncredential: " + Credential
}

// SuitsRelease1 reports whether a worker of release 1 takes the target's spec, and keeps every promise about it.
func (t *Target) SuitsRelease1() bool { return t.release1 && !t.run.Stored }

// Close stops the servers.
func (w *World) Close() {
	for _, server := range w.servers {
		server.CloseClientConnections()
		server.Close()
	}
}

// Origins returns the servers' URLs.
func (w *World) Origins() (urls []string) {
	for _, server := range w.servers {
		urls = append(urls, server.URL)
	}
	return urls
}

// Ambush returns a channel on which to send a channel with room for one value. The next request is then sent there, unanswered.
func (w *World) Ambush() chan<- chan<- Caught { return w.ambush }

// ID returns the ID of the target's workflow, which is also the name of a watch's sink.
func (t *Target) ID() string { return t.run.ID }

// Evidence returns what the fixture has recorded about the run so far.
func (t *Target) Evidence() judge.Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	run := t.run
	run.Requests, run.Moves, run.Sink = slices.Clone(run.Requests), maps.Clone(run.Moves), slices.Clone(run.Sink)
	if t.feed != nil {
		run.Records, run.Deleted = t.feed.revisions()
	}
	if t.mirror != nil {
		run.Mirror = &judge.Mirror{AtMost: run.Mirror.AtMost, Pages: slices.Clone(t.mirror.pages)}
	}
	return run
}

func (w *World) serve(out http.ResponseWriter, request *http.Request) {
	if id, holding := strings.CutPrefix(request.URL.Path, holdingPath); holding {
		serveHoldingPage(out, id)
		return
	}
	if id, delivery := strings.CutPrefix(request.URL.Path, webhookPath); delivery {
		w.byID[id].receive(out, request)
		return
	}
	target := w.byID[strings.TrimPrefix(request.URL.Path, "/")]
	if target == nil {
		http.NotFound(out, request)
		return
	}
	select {
	case catcher := <-w.ambush:
		reply := target.answer(request, true)
		pending, release := context.WithCancel(request.Context())
		catcher <- Caught{request.Header.Get(WorkerHeader), release}
		<-pending.Done()
		reply.send(out, request)
	default:
		target.answer(request, false).send(out, request)
	}
}
