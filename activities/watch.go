package activities

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

type watchReader struct {
	spec *spec.Watch
	next feed.Request
}

func (w watchReader) endpoint() *spec.Endpoint { return &w.spec.Endpoint }

func (w watchReader) request() fetch.Request {
	return fetch.Request{URL: w.next.URL, Validators: w.next.Validators}
}

func (w watchReader) read(r response.Response, listed func(string) bool, now time.Time) (reply wire.Reply) {
	reply.Attempt, reply.Page = feed.Read(w.spec, w.next, r, listed, now)
	return reply
}

func (watchReader) unreachable(failed meter.Attempt) wire.Reply { return wire.Reply{Attempt: failed} }
