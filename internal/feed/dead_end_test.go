package feed

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/paging"
)

func TestMoreWithNoNextPageIsWarnedOf(t *testing.T) {
	const fields = "items: .items\npage: {style: cursor, param: c, next: .next, more: .more}"
	for body, want := range map[string][]string{
		`{"items": [{"id": 1}], "more": true, "nxt": "2"}`:  {paging.DeadEndWarning},
		`{"items": [{"id": 1}], "more": true, "next": "2"}`: nil,
		`{"items": [{"id": 1}], "more": false}`:             nil,
		`{"items": [{"id": 1}]}`:                            nil,
	} {
		r := newRig(t, fields)
		assert.Equal(t, want, r.serve(body).Warnings, body)
		assert.Len(t, r.take(), 1, body)
	}
}
