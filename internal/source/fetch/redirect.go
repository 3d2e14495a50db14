package fetch

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/pacing"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

const (
	// MaxRedirects is how many redirects one chain follows.
	MaxRedirects = 5
	// maxPaused is how long one chain may pause in all. It must fit in what workflows allow an
	// activity beyond the request's Timeout.
	maxPaused = 30 * time.Second
)

// redirect is where a chain goes next, and after how long.
type redirect struct {
	target string
	pause  time.Duration
}

func (c *chain) follows(reply *http.Response) bool {
	switch reply.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return reply.Header.Get("Location") != "" && !slices.Contains(c.request.Unfollowed, reply.StatusCode)
	}
	return false
}

func (c *chain) redirectOf(from hop, reply *http.Response) (*redirect, *source.Error) {
	if c.replies > MaxRedirects {
		return nil, &source.Error{Kind: source.Redirects, Message: fmt.Sprintf("more than %d redirects", MaxRedirects)}
	}
	target, err := weburl.Resolve(from.url, reply.Header.Get("Location"))
	var origin string
	if err == nil {
		origin, err = weburl.Origin(target)
	}
	if err != nil {
		return nil, &source.Error{Kind: source.Redirects, Message: "a redirect has a bad Location: " + err.Error()}
	}
	if failure := c.checkRedirect(reply.StatusCode, origin); failure != nil {
		return nil, failure
	}
	return &redirect{target, pacing.RetryAfter(c.headersOf(reply), time.Now()).For}, nil
}

// pause waits for as long as the latest redirect asked. If that is too long, it returns a Postponed
// error, and the caller does the waiting.
func (c *chain) pause(ctx context.Context, d time.Duration) *source.Error {
	if d == 0 || c.replies <= c.request.Waited {
		return nil
	}
	if deadline, ok := ctx.Deadline(); c.paused+d > maxPaused || ok && d >= time.Until(deadline) {
		message := fmt.Sprintf("a redirect asks for a pause of %s before it is followed", d.Round(time.Millisecond))
		return &source.Error{Kind: source.Postponed, Message: message, Pause: d, Redirect: c.replies}
	}
	left := time.Until(c.deadline)
	if err := times.Sleep(ctx, d); err != nil {
		return describe(ctx, err, c.token)
	}
	c.paused, c.deadline = c.paused+d, time.Now().Add(left)
	return nil
}
