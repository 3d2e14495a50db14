package world

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// Each kind of fault spoils one request in this many.
const faultOdds = 30

// Faults lists the kinds that are injected.
func Faults() []judge.Fault {
	return []judge.Fault{judge.ServerError, judge.RateLimit, judge.Reset, judge.CutBody, judge.SlowBody}
}

type reply struct {
	fault    judge.Fault
	variant  int
	status   int // set if it is not a 200 and no fault
	body     any
	next     string // for the Link header
	location string // makes it a redirect
	date     time.Time
	delay    time.Duration // before anything is sent
}

// answer adds a request to the request log and decides its reply.
func (t *Target) answer(request *http.Request, held bool) reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := reply{variant: t.faults.IntN(3), date: time.Now()}
	if t.feed != nil {
		r.date = t.feed.now()
	}
	if roll := t.faults.IntN(faultOdds); roll < len(Faults()) {
		r.fault = Faults()[roll]
	}
	entry := judge.Request{At: time.Now(), Worker: request.Header.Get(WorkerHeader), Method: request.Method, Fault: r.fault, Held: held}
	switch {
	case t.job != nil && request.Method == http.MethodPost:
		t.submit(&r, request, &entry)
	case request.Method == http.MethodDelete:
	case r.fault.LosesAnswer():
		// A poller that trusts the body of a faulty response will see a false success, or the end of the feed.
		r.body = map[string]any{"job": t.ID(), "status": judge.Passed, "items": []record{}}
	case t.job != nil:
		entry.State = t.report(&r, *request.URL)
	case t.mirror != nil:
		t.mirror.answer(&r, *request.URL, entry)
	default:
		t.answerFeed(&r, request)
	}
	t.run.Requests = append(t.run.Requests, entry)
	return r
}

func (r reply) send(out http.ResponseWriter, request *http.Request) {
	body, err := json.Marshal(r.body)
	if err != nil {
		panic(err)
	}
	pause(request, r.delay)
	header, control := out.Header(), http.NewResponseController(out)
	etag := fmt.Sprintf(`"%.8x"`, sha256.Sum256([]byte(string(body)+r.next)))
	header.Set("ETag", etag)
	if r.next != "" {
		header.Set("Link", "<"+r.next+`>; rel="next"`)
	}
	header.Set("Date", r.date.UTC().Format(http.TimeFormat))
	if r.location != "" {
		http.Redirect(out, request, r.location, http.StatusFound)
		return
	}
	if r.status != 0 {
		out.WriteHeader(r.status)
		_, _ = out.Write(body) // a 204 takes none
		return
	}
	switch r.fault {
	case judge.ServerError:
		out.WriteHeader([]int{500, 502, 503}[r.variant])
	case judge.RateLimit:
		if r.variant == 0 {
			header.Set("Retry-After", "1")
		}
		out.WriteHeader(http.StatusTooManyRequests)
	case judge.Reset:
		reset(control)
		return
	case judge.CutBody: // what does arrive is valid JSON
		header.Set("Content-Length", strconv.Itoa(len(body)+1))
	case judge.SlowBody:
		_, _ = out.Write(body[:len(body)/2])
		_ = control.Flush()
		body = body[len(body)/2:]
		pause(request, time.Duration(1+r.variant)*time.Second)
	default:
		if request.Header.Get("If-None-Match") == etag {
			out.WriteHeader(http.StatusNotModified)
			return
		}
	}
	_, _ = out.Write(body) // the worker may be dead
}

func pause(request *http.Request, d time.Duration) {
	select {
	case <-time.After(d):
	case <-request.Context().Done():
	}
}

// serveHoldingPage falsely says that the job passed. Only a poller that follows a redirect listed in its statuses gets here.
func serveHoldingPage(out http.ResponseWriter, id string) {
	_ = json.NewEncoder(out).Encode(map[string]string{"job": id, "status": judge.Passed}) // the worker may be dead
}

func reset(control *http.ResponseController) {
	if conn, _, err := control.Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}
