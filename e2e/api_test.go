package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// api is a loopback server that counts its requests: the truth that receipts are checked against.
type api struct {
	url   string
	count atomic.Int64
}

// newAPI answers with each reply in turn. The last one repeats.
func newAPI(t *testing.T, replies ...http.HandlerFunc) *api {
	a := &api{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		replies[min(int(a.count.Add(1)), len(replies))-1](w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	a.url = server.URL
	return a
}

func (a *api) requests() int { return int(a.count.Load()) }

func body(json string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, json) }
}

func state(name string) http.HandlerFunc { return body(fmt.Sprintf(`{"status": %q}`, name)) }

func code(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// gate holds requests until it is opened or their client goes.
type gate struct {
	reached, abandoned, opened chan struct{}
}

func newGate() gate {
	return gate{reached: make(chan struct{}, 100), abandoned: make(chan struct{}, 100), opened: make(chan struct{})}
}

func (g gate) open() { close(g.opened) }

func (g gate) before(reply http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g.reached <- struct{}{}
		select {
		case <-g.opened:
			reply(w, r)
		case <-r.Context().Done():
			g.abandoned <- struct{}{}
		}
	}
}

// jobWait is a wait with short gaps on a job whose .status ends as done or failed.
func jobWait(url string) spec.Wait {
	return spec.Wait{
		Endpoint: spec.Endpoint{
			URL:   url,
			Poll:  spec.Poll{Every: spec.Duration(100 * time.Millisecond), Timeout: spec.Duration(patience)},
			Retry: spec.Retry{Initial: spec.Duration(50 * time.Millisecond), Max: spec.Duration(100 * time.Millisecond)},
		},
		State:   ".status",
		Success: []string{"done"},
		Failure: []string{"failed"},
	}
}

// idleWait polls once, and then sleeps for longer than any test.
func idleWait(url string) spec.Wait {
	wait := jobWait(url)
	wait.Poll.Every = spec.Duration(10 * time.Minute)
	return wait
}

func observed(status spec.Status) bool { return status.Last != nil }

func statesOf(transitions []spec.Transition) (states []string) {
	for _, transition := range transitions {
		states = append(states, transition.State)
	}
	return states
}
