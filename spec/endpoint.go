package spec

import (
	"cmp"
	"strings"
	"time"
)

// Endpoint says what to ask for, how often, and within which budget. Waits and watches share it.
type Endpoint struct {
	// URL is the http or https address to poll. A wait also takes a tcp, postgres, redis, grpc, grpcs or file URL, and waits until that is ready.
	URL string `json:"url,omitempty"`
	// Check takes the place of url. It names a command or function in the worker's config, whose output is the body.
	Check string `json:"check,omitempty"`
	// Args is the check's input, which may be any JSON value. A spec is stored in history, so it must hold no secret.
	Args Args `json:"args,omitzero"`
	// Method is GET, or POST together with read_only. Default: GET.
	Method Method `json:"method,omitempty"`
	// ReadOnly vouches that the POST only reads, so that sending it again is harmless.
	ReadOnly bool `json:"read_only,omitempty"`
	// Body is an expression for the POST's body. A string is sent as it is, and anything else as JSON. It sees $page, which is the
	// cursor, offset or page number, and in a watch $since and $until. Each is null until it is known.
	Body string `json:"body,omitempty"`
	// Headers go with each request. Secrets belong in a credential, because a spec is stored in history.
	Headers map[string]string `json:"headers,omitempty"`
	// Credential is the name of a credential in the worker's config.
	Credential string `json:"credential,omitempty"`
	// Preset names a vendor's rules, which fill the fields that the spec leaves unset. It is expanded once, at the start.
	Preset string `json:"preset,omitempty"`
	// Format says how to read the body, whatever its Content-Type. Default: json.
	Format Format `json:"format,omitempty"`
	// Separator is the character between the fields of csv. Default: a comma.
	Separator string `json:"separator,omitempty"`
	// Compression says that a wait's result, or else the polled body, is a compressed file. Content-Encoding needs no setting.
	Compression Compression `json:"compression,omitempty"`
	// Poll sets the gaps between polls.
	Poll Poll `json:"poll,omitzero"`
	// Retry sets the backoff after a failed request.
	Retry Retry `json:"retry,omitzero"`
	// Statuses says what each listed HTTP status means, overriding the default rules.
	Statuses map[int]Action `json:"statuses,omitempty"`
	// Classify is an expression that says what a response means, in the same words as statuses. If it gives null, statuses applies.
	Classify string `json:"classify,omitempty"`
	// Budget limits what the run may spend. It is never exceeded.
	Budget Budget `json:"budget,omitzero"`
	// Cost is what one request costs, in any unit. Costs add as decimals. Default: 0.
	Cost float64 `json:"cost,omitempty" zero:"ok"`
}

// Method is an HTTP method.
type Method string

// The methods. A poll may use only GET and POST; the others are for [Submit] and [Abandon].
const (
	MethodGet    Method = "GET"
	MethodPost   Method = "POST"
	MethodPut    Method = "PUT"
	MethodPatch  Method = "PATCH"
	MethodDelete Method = "DELETE"
)

// withDefault returns the method in capitals, or else the default.
func (m Method) withDefault(method Method) Method {
	return Method(strings.ToUpper(string(cmp.Or(m, method))))
}

// Format says how a body becomes the input of expressions.
type Format string

// The formats of a body.
const (
	FormatJSON   Format = "json"
	FormatText   Format = "text"   // the body as one string
	FormatFeed   Format = "feed"   // RSS, Atom or JSON Feed; watches only
	FormatNDJSON Format = "ndjson" // an array of the JSON values on its lines
	FormatCSV    Format = "csv"    // an array of objects, named by the header row
	FormatXML    Format = "xml"    // elements as objects, and attributes as @name
)

// Compression says how a file is compressed.
type Compression string

// The compressions of a file.
const (
	CompressionGzip Compression = "gzip"
)

// Action is what a response means.
type Action string

// The actions that statuses and classify may give.
const (
	ActionRetry   Action = "retry"   // try again after a backoff
	ActionFatal   Action = "fatal"   // end the run as observation_error
	ActionRead    Action = "read"    // treat it as a 200
	ActionPending Action = "pending" // waits only
	ActionSuccess Action = "success" // waits only
	ActionFailure Action = "failure" // waits only
	ActionRestart Action = "restart" // watches only: read the pages again from the spec's URL

	ActionReauthenticate Action = "reauthenticate" // treat it as a 401: read the credential afresh, and try once more if it changed
)

// Actions returns the actions that statuses and classify may give in this kind of spec.
func (k Kind) Actions() []Action {
	if k == KindWait {
		return []Action{ActionRetry, ActionFatal, ActionRead, ActionPending, ActionSuccess, ActionFailure, ActionReauthenticate}
	}
	return []Action{ActionRetry, ActionFatal, ActionRead, ActionRestart, ActionReauthenticate}
}

// Poll sets the gaps between polls. A server's pacing can only lengthen them.
type Poll struct {
	// Every is the gap after a poll ends, at least 100ms. Default: 1s growing to 15s for a wait, 60s for a watch.
	Every Duration `json:"every,omitempty"`
	// Growth multiplies the gap after each poll that finds no change. Default: 1, or 1.5 for a wait that does not set every.
	Growth float64 `json:"growth,omitempty"`
	// Max is the longest that the gap may grow. Default: 10 times every.
	Max Duration `json:"max,omitempty"`
	// Jitter varies each gap at random by this fraction, up or down. Default: 0.1.
	Jitter *float64 `json:"jitter,omitempty"`
	// Timeout limits one request, including the reading of its body. Default: 30s.
	Timeout Duration `json:"timeout,omitempty"`
	// Refresh is the longest time between unconditional requests, which send back no ETag or Last-Modified. Default: 1h.
	Refresh Duration `json:"refresh,omitempty"`
	// Audit records every poll in workflow history, even one that finds no change.
	Audit bool `json:"audit,omitempty"`
}

// Retry sets the backoff: retry n waits min(initial * 2^(n-1), max), varied by jitter.
type Retry struct {
	// Attempts is the number of tries for one request, after which the poll has failed. Default: 5.
	Attempts int `json:"attempts,omitempty"`
	// Initial is the first delay. Default: 2s.
	Initial Duration `json:"initial,omitempty"`
	// Max caps the delay. Default: 30s, or initial if that is longer.
	Max Duration `json:"max,omitempty"`
	// Jitter varies each delay at random by this fraction, up or down. It must be above 0. Default: 0.25.
	Jitter float64 `json:"jitter,omitempty"`
	// GiveUpAfter is the number of failed polls in a row that end the run as unreachable. Default: never.
	GiveUpAfter int `json:"give_up_after,omitempty"`
	// DeniedFor is how long the run survives a 401, 403 or 404, once it has had a complete poll. Default: 0s for a wait, 15m for a watch.
	DeniedFor *Duration `json:"denied_for,omitempty"`
}

// Budget limits what a run may spend.
type Budget struct {
	// Time limits the wall-clock time from the start of the run. Default: 1h for a wait, none for a watch.
	Time Duration `json:"time,omitempty"`
	// Polls limits the number of polls. Default: none.
	Polls int `json:"polls,omitempty"`
	// Requests limits the number of requests, retries and pages included. Default: none.
	Requests int `json:"requests,omitempty"`
	// Cost limits the total cost of the requests. Default: none.
	Cost float64 `json:"cost,omitempty"`
}

// withDefaults fills in the defaults that waits and watches share. The caller has already set poll.every.
func (e Endpoint) withDefaults() Endpoint {
	e.Method = e.Method.withDefault(MethodGet)
	e.Args = e.Args.Canonical()
	e.Format = cmp.Or(e.Format, FormatJSON)
	e.Poll.Growth = cmp.Or(e.Poll.Growth, 1)
	e.Poll.Max = cmp.Or(e.Poll.Max, 10*min(e.Poll.Every, Duration(maxDuration/10)))
	e.Poll.Jitter = cmp.Or(e.Poll.Jitter, new(0.1))
	e.Poll.Timeout = cmp.Or(e.Poll.Timeout, Duration(30*time.Second))
	e.Poll.Refresh = cmp.Or(e.Poll.Refresh, Duration(time.Hour))
	e.Retry.Attempts = cmp.Or(e.Retry.Attempts, 5)
	e.Retry.Initial = cmp.Or(e.Retry.Initial, Duration(2*time.Second))
	e.Retry.Max = cmp.Or(e.Retry.Max, max(e.Retry.Initial, Duration(30*time.Second)))
	e.Retry.Jitter = cmp.Or(e.Retry.Jitter, 0.25)
	return e
}

func withoutQuery(url string) string {
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		return url[:end]
	}
	return url
}
