package job

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxKeptBytes is small, because the value is in the input of every poll.
const maxKeptBytes = 4 << 10

// accept reads the reply to a submit that the API has taken.
func accept(w *spec.Wait, r *response.Reader) Submitted {
	body, unparsed := r.Parsed()
	accepted := &Accepted{URL: w.URL}
	kept, err := keep(w.Submit.Keep, r, body)
	if w.Submit.PollURL != "" && err == nil {
		accepted.URL, err = linkIn(r, body, "submit.poll_url", w.Submit.PollURL)
	}
	if err != nil {
		reply := Submitted{Attempt: r.Unreadable(err), Uncertain: true}
		if unparsed != nil && len(r.Body) > 0 { // with a key, another try may get the whole body
			reply.Cause += "; " + unparsed.Error()
		} else {
			reply.Result = meter.Fatal
		}
		return reply
	}
	if w.Abandon != nil && w.Abandon.URL != "" {
		if accepted.AbandonURL, err = linkIn(r, body, "abandon.url", w.Abandon.URL); err != nil {
			accepted.AbandonFault = text.Clip(err.Error(), 300)
		}
	}
	return Submitted{Attempt: r.Answered(), Accepted: accepted, Kept: kept}
}

func keep(expression string, r *response.Reader, body any) (string, error) {
	if expression == "" {
		return "", nil
	}
	value, err := r.Value(expression, body)
	encoded := jq.Encode(value)
	switch {
	case err != nil:
	case value == nil:
		err = fmt.Errorf("it gave null, and the body is %s", response.Shape(body))
	case len(encoded) > maxKeptBytes:
		err = fmt.Errorf("it gave more than %d KiB", maxKeptBytes>>10)
	default:
		return string(encoded), nil
	}
	return "", response.Failed("submit.keep", expression, err)
}

// linkIn returns the URL that an expression finds in a reply.
func linkIn(r *response.Reader, body any, field, expression string) (string, error) {
	value, err := r.Value(expression, body)
	if err != nil {
		return "", response.Failed(field, expression, err)
	}
	if value == nil || paging.LacksAPart(r.Scope, expression, body, value) {
		return "", response.Failed(field, expression, errors.New("the reply lacks what it reads; the body is "+response.Shape(body)))
	}
	return paging.LinkOf(field, expression, value, r.URL, func(origin string) bool { return slices.Contains(r.CredentialOrigins, origin) })
}
