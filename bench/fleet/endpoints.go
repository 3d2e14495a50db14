package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
)

const stateRunning, stateDone = "running", "done"

const feedItems = 20

// endpoints serves jobs that run until they are told to finish, and counts the polls of each.
type endpoints struct {
	*httptest.Server
	items string // the field that a feed adds to each response
	mu    sync.Mutex
	jobs  []*endpoint
}

type endpoint struct {
	polls    int
	state    string
	received chan struct{} // closed when the goroutine loop, which has no receipts, reports that the job is done
}

func newEndpoints(feeds bool) *endpoints {
	e, mux := &endpoints{}, http.NewServeMux()
	if feeds {
		items := make([]string, feedItems)
		for i := range items {
			items[i] = fmt.Sprintf(`{"id":"order-%06d","updated_at":"2025-01-01T00:%02d:00Z","total":%d}`, i, i, i)
		}
		e.items = `,"items":[` + strings.Join(items, ",") + "]"
	}
	mux.HandleFunc("GET /jobs/{number}", e.handle(func(job *endpoint) { job.polls++ }))
	mux.HandleFunc("GET /jobs/{number}/receipt", e.handle(func(job *endpoint) { close(job.received) }))
	e.Server = httptest.NewServer(mux)
	return e
}

func (e *endpoints) handle(note func(*endpoint)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, err := strconv.Atoi(r.PathValue("number"))
		e.mu.Lock()
		if err != nil || number < 0 || number >= len(e.jobs) {
			e.mu.Unlock()
			http.NotFound(w, r)
			return
		}
		note(e.jobs[number])
		state := e.jobs[number].state
		e.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"id":"job-%06d","status":%q,"name":"nightly export","created_at":"2025-01-01T00:00:00Z","attempt":1,"error":null%s}`, number, state, e.items)
	}
}

// add makes a job and returns its number and URL.
func (e *endpoints) add() (int, string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.jobs = append(e.jobs, &endpoint{state: stateRunning, received: make(chan struct{})})
	return len(e.jobs) - 1, fmt.Sprintf("%s/jobs/%d", e.URL, len(e.jobs)-1)
}

func (e *endpoints) finish(number int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.jobs[number].state = stateDone
}

func (e *endpoints) received(number int) <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[number].received
}

// polls returns each job's count so far.
func (e *endpoints) polls() []int {
	e.mu.Lock()
	defer e.mu.Unlock()
	counts := make([]int, len(e.jobs))
	for i, job := range e.jobs {
		counts[i] = job.polls
	}
	return counts
}
