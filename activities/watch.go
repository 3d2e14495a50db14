package activities

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

type watchReader struct {
	spec *spec.Watch
	next feed.Task
}

func (w watchReader) endpoint() *spec.Endpoint { return &w.spec.Endpoint }

func (w watchReader) request() source.Request {
	return source.Request{URL: w.next.URL, Validators: w.next.Validators}
}

func (w watchReader) read(r source.Response, now time.Time) (reply wire.Reply) {
	reply.Attempt, reply.Page = feed.Read(w.spec, w.next, r, now)
	return reply
}

func (watchReader) unreachable(failed meter.Attempt) wire.Reply { return wire.Reply{Attempt: failed} }
