package run

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Expander is the Requester for one item of a watch with expand.
type Expander struct {
	Spec *spec.Watch // with defaults
	Item feed.Listed
	URL  string
	// Result is set by Read, if the item needs no further request.
	Result *feed.Expanded
}

// Endpoint implements Requester.
func (x *Expander) Endpoint() *spec.Endpoint { return &x.Spec.Endpoint }

// Request implements Requester.
func (x *Expander) Request() (source.Request, *source.Error) {
	request := paging.Position{URL: x.URL}.Get(x.Endpoint())
	request.Unfollowed, request.Need = namedStatuses(x.Endpoint()), func(status int) source.Need { return needOf(x.Endpoint(), status) }
	return request, nil
}

// Sink implements Requester.
func (*Expander) Sink() (string, bool) { return "", false }

// Read implements Requester.
func (x *Expander) Read(raw source.Response, now time.Time) (reply Reply) {
	reply.Attempt, x.Result = x.Item.Read(x.Spec, raw, now)
	return reply
}

// ReadError implements Requester.
func (*Expander) ReadError(err *source.Error) Reply { return Reply{Attempt: response.Failure(err)} }
