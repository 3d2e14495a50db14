package feed

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

func TestWhenACachedPageGivesItsValidators(t *testing.T) {
	here, there := paging.Position{URL: home}, paging.Position{URL: home + "?s=1"}
	summary := Summary{Validators: weburl.NewValidators(home, "etag", ""), Digest: Digest("12345678")}
	for name, row := range map[string]struct {
		cachedAt           uint64
		request            Task
		digest, validators bool
	}{
		"the same position":            {here.ID(), Task{Position: here, At: noon}, true, true},
		"another position":             {here.ID(), Task{Position: there, At: noon}, true, false},
		"cached by an earlier release": {0, Task{Position: there, At: noon}, true, true},
		"due to be read in full":       {here.ID(), Task{Position: here, At: noon.Add(time.Hour)}, true, false},
		"past the end of the cache":    {here.ID(), Task{Position: here, At: noon, Index: 1}, false, false},
	} {
		cache := pageCache{Cached: []cachedPage{{Summary: summary, ReadAt: noon, PositionID: row.cachedAt}}}
		cache.prepare(&row.request, time.Hour)
		assert.Equal(t, row.digest, row.request.Digest != nil, name)
		assert.Equal(t, row.validators, !row.request.Validators.IsZero(), name)
	}
}

func TestWhatThePageCacheTakes(t *testing.T) {
	small, huge := Summary{Count: 2}, Summary{Digest: make(Digest, maxCacheBytes)}
	links := paging.Links{Next: &paging.Position{URL: home}}
	for name, row := range map[string]struct {
		index  int
		answer Page
		want   Summary
		cached bool
		pages  int
	}{
		"a page read again":            {0, Page{Summary: small}, small, true, 2},
		"the next page":                {2, Page{Summary: small}, small, true, 3},
		"a page after a gap":           {3, Page{Summary: small}, small, false, 2},
		"a 304":                        {1, Page{NotModified: true}, Summary{Count: 1}, true, 2},
		"a 304 that gains a successor": {1, Page{NotModified: true, Summary: Summary{Links: links}}, Summary{Count: 1, Links: links}, true, 2},
		"a huge first page":            {0, Page{Summary: huge}, huge, true, 1},
		"a huge later page":            {1, Page{Summary: huge}, huge, false, 1},
	} {
		before := []cachedPage{{Summary: Summary{Count: 1}}, {Summary: Summary{Count: 1}}}
		original := pageCache{Cached: slices.Clone(before)}
		cache, request := original, Task{Position: paging.Position{URL: home}, Index: row.index}
		got, cached := cache.update(request, &row.answer)
		assert.Equal(t, row.want, got, name)
		assert.Len(t, cache.Cached, row.pages, name)
		assert.Equal(t, before, original.Cached, "%s: a copy is independent", name)
		if assert.Equal(t, row.cached, cached, name) && cached {
			assert.Equal(t, request.ID(), cache.Cached[row.index].PositionID, name)
		}
	}
}
