package upgrade

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// inProcess answers without a socket, so a stored URL holds no port.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, request.Context().Err()
}

// catalogue is the feed that saved ledgers know, so it never changes. It has each kind of key and of value.
func catalogue() []string {
	return []string{
		`{"id": 1, "at": "2024-01-01T00:00:01Z", "price": 1.50, "tags": ["a", null, true]}`,
		`{"id": "zwölf", "at": 1704067202, "nested": {"b": "<&>", "a": 1e3}}`,
		`{"id": 12345678901234567890, "at": "2024-01-01T01:00:03.25+01:00"}`,
		`{"at": "2024-01-01T00:00:04Z", "note": "keyed by its content"}`,
		`{"id": 5, "at": "2024-01-01T00:00:05Z"}`,
		`{"id": 6, "at": "2024-01-01T00:00:06Z"}`,
	}
}

const (
	pageSize = 2
	lastPage = "/items?page=3"
)

// fakeAPI serves the catalogue at /items and a running job at any other path, unless told otherwise.
type fakeAPI struct {
	mu       sync.Mutex
	scripts  map[string][]http.HandlerFunc
	requests []string
}

func newAPI() *fakeAPI { return &fakeAPI{scripts: map[string][]http.HandlerFunc{}} }

// script sets the replies to a path and query. The last one repeats.
func (a *fakeAPI) script(uri string, replies ...http.HandlerFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.scripts[uri] = replies
}

// seen returns the requests so far whose path has the prefix.
func (a *fakeAPI) seen(prefix string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.requests), func(uri string) bool { return !strings.HasPrefix(uri, prefix) })
}

func (a *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.next(r)(w, r) }

func (a *fakeAPI) next(r *http.Request) http.HandlerFunc {
	a.mu.Lock()
	defer a.mu.Unlock()
	uri := r.URL.RequestURI()
	a.requests = append(a.requests, uri)
	replies := a.scripts[uri]
	switch {
	case len(replies) > 1:
		a.scripts[uri] = replies[1:]
		return replies[0]
	case len(replies) == 1:
		return replies[0]
	case r.URL.Path == "/items":
		return cataloguePage
	}
	return job("running")
}

func cataloguePage(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.URL.Query().Get("page")) // the first has no number
	page = max(page, 1)
	if page*pageSize < len(catalogue()) {
		w.Header().Set("Link", fmt.Sprintf(`</items?page=%d>; rel="next"`, page+1))
	}
	list(catalogue()[(page-1)*pageSize:page*pageSize]...)(w, r)
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func list(items ...string) http.HandlerFunc { return body("[" + strings.Join(items, ",") + "]") }

func job(state string) http.HandlerFunc { return body(`{"status": "` + state + `"}`) }

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

// notForAnHour holds a walk where it is.
func notForAnHour(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "3600")
	w.WriteHeader(http.StatusTooManyRequests)
}

// hang returns a reply that never comes, and a channel that closes once it is awaited.
func hang() (http.HandlerFunc, <-chan struct{}) {
	reached := make(chan struct{})
	announce := sync.OnceFunc(func() { close(reached) })
	return func(_ http.ResponseWriter, r *http.Request) {
		announce()
		<-r.Context().Done()
	}, reached
}

// signalling returns a reply, for one request, that closes the channel.
func signalling(reached chan<- struct{}) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { close(reached) }
}
