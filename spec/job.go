package spec

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// AbandonRequests is how many requests a wait with [Abandon] sets aside from its budget: the last look, and the abandon itself.
const AbandonRequests = 2

// Submit is the request that starts a wait's job. One run never starts its job twice.
type Submit struct {
	// URL is where the request goes. It carries the wait's credential and headers, and follows no redirect.
	URL string `json:"url,omitempty"`
	// Method is POST, PUT, PATCH, DELETE or GET. Default: POST.
	Method Method `json:"method,omitempty"`
	// Headers go with this request only, and take the place of the wait's headers of the same names.
	Headers map[string]string `json:"headers,omitempty"`
	// Body is an expression, whose input is null. A string is sent as it is, and anything else as JSON.
	Body string `json:"body,omitempty"`
	// IdempotencyHeader names the header by which the API drops repeats. Without it, a request that may have arrived is never sent again.
	IdempotencyHeader string `json:"idempotency_header,omitempty"`
	// PollURL is an expression on the reply, for the URL to poll. It takes the place of the wait's url.
	PollURL string `json:"poll_url,omitempty"`
	// Keep is an expression on the reply. The wait's other expressions see its value, of up to 4 KiB, as $job.
	Keep string `json:"keep,omitempty"`
}

// Abandon is the request that stops a wait's job, if the wait is cancelled or runs out of budget while the job still runs.
type Abandon struct {
	// URL is an expression on the submit's reply. Default: the polled URL.
	URL string `json:"url,omitempty"`
	// Method is DELETE, POST, PUT, PATCH or GET. Default: DELETE.
	Method Method `json:"method,omitempty"`
	// Body is an expression, whose input is null. A string is sent as it is, and anything else as JSON.
	Body string `json:"body,omitempty"`
}

// Job is the job of a wait that has submit or abandon.
type Job struct {
	// URL is where the job is polled.
	URL string `json:"url"`
	// Abandoned is true once the API has accepted the request to stop it.
	Abandoned bool `json:"abandoned"`
	// Abandoning is true in a status while the last look or the abandon is under way. It is never true in a receipt.
	Abandoning bool `json:"abandoning,omitempty"`
}

// Address returns what is polled, as [Endpoint.Address] does. While that is for a submit's reply to say, it returns the submit's URL.
func (w Wait) Address() string {
	if address := w.Endpoint.Address(); address != "" || w.Submit == nil {
		return address
	}
	return w.Submit.URL
}

// withJobDefaults copies what it changes, because the written spec shares those pointers.
func (w Wait) withJobDefaults() Wait {
	if w.Submit != nil {
		w.Submit = new(*w.Submit)
		w.Submit.Method = w.Submit.Method.withDefault(MethodPost)
	}
	if w.Abandon != nil {
		w.Abandon = new(*w.Abandon)
		w.Abandon.Method = w.Abandon.Method.withDefault(MethodDelete)
	}
	return w
}

// checkSubmit and checkAbandon expect defaults to be filled.
func (w Wait) checkSubmit() error {
	s := w.Submit
	if s == nil {
		return nil
	}
	key := s.IdempotencyHeader
	isKey := func(name string) bool { return strings.EqualFold(name, key) }
	return cmp.Or(
		require(w.Check == "", "submit", notForCheck),
		checkURL("submit.url", s.URL),
		checkJobRequest("submit", s.Method, s.Body),
		checkHeaders("submit.headers", s.Headers),
		require(key == "" || httpguts.ValidHeaderFieldName(key), "submit.idempotency_header", "must be a header's name, such as Idempotency-Key; the run makes the key"),
		require(!slices.ContainsFunc(slices.Concat(sortedKeys(w.Headers), sortedKeys(s.Headers)), isKey), "submit.idempotency_header", "is also in headers; the run makes the key"),
		require(s.PollURL != "" || w.URL != "", "submit.poll_url", "is required, unless the wait has a url: give an expression on the reply, such as $headers.location"),
		require(s.PollURL == "" || w.URL == "", "submit.poll_url", "takes the place of url; set one of them"),
		expression("submit.poll_url", s.PollURL),
		expression("submit.keep", s.Keep),
	)
}

func (w Wait) checkAbandon() error {
	a := w.Abandon
	if a == nil {
		return nil
	}
	const setAside = "must allow more than the %d requests that abandon sets aside"
	return cmp.Or(
		require(w.Check == "", "abandon", notForCheck),
		checkJobRequest("abandon", a.Method, a.Body, jq.Job),
		require(a.Method != MethodGet || a.URL != "", "abandon.method", "GET of the polled URL would stop nothing; set abandon.url"),
		expression("abandon.url", a.URL),
		require(w.Budget.Requests == 0 || w.Budget.Requests > AbandonRequests, "budget.requests", setAside, AbandonRequests),
		require(w.Budget.Cost == 0 || w.Budget.Cost > AbandonRequests*w.Cost, "budget.cost", setAside, AbandonRequests),
	)
}

func checkJobRequest(path string, method Method, body string, variables ...jq.Variable) error {
	return cmp.Or(
		require(slices.Contains([]Method{MethodPost, MethodPut, MethodPatch, MethodDelete, MethodGet}, method), path+".method",
			"must be POST, PUT, PATCH, DELETE or GET, but is %q", text.Clip(string(method), 20)),
		require(body == "" || method != MethodGet, path+".body", "cannot go with GET"),
		expressionWith(path+".body", body, variables...),
	)
}
