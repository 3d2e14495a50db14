package response_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestALimitNamedInTheBody(t *testing.T) {
	const secondary = `{"message": "You have exceeded a secondary rate limit."}`
	for name, tc := range map[string]struct {
		status  int
		headers headers
		body    string
		want    time.Duration
	}{
		"a secondary limit":       {429, nil, secondary, time.Minute},
		"its older name":          {429, nil, "You have triggered an abuse detection mechanism.", time.Minute},
		"with primary quota left": {429, headers{"x-ratelimit-remaining": "40", "x-ratelimit-reset": "1900003000"}, secondary, time.Minute},
		"with Retry-After":        {429, headers{"retry-after": "5"}, secondary, 5 * time.Second},
		"an ordinary 429":         {429, nil, "Too Many Requests", 0},
		"an ordinary rate limit":  {429, nil, `{"error": "rate limit exceeded"}`, 0},
		"an item that quotes one": {200, nil, secondary, 0},
	} {
		r := source.Response{Status: tc.status, Headers: tc.headers, Body: []byte(tc.body)}
		assert.Equal(t, tc.want, response.Pause(r, now).For, name)
	}
}
