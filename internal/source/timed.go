package source

import (
	"context"
	"time"
)

// Timed is a source that measures its requests. It serves one at a time.
type Timed struct {
	Source
	// Took is how long the last request took, in whole milliseconds and at least one. It is 0 if that was not sent.
	Took time.Duration
}

// Do implements Source.
func (t *Timed) Do(ctx context.Context, request Request) (Response, *Error) {
	began := time.Now()
	response, err := t.Source.Do(ctx, request)
	if t.Took = max(time.Since(began).Round(time.Millisecond), time.Millisecond); err != nil && !err.Sent {
		t.Took = 0
	}
	return response, err
}
