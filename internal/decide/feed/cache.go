package feed

import (
	"cmp"
	"slices"
	"time"
)

// The page cache takes the first pages of a walk, up to about this many bytes.
const maxCacheBytes = 32 << 10

// pageCache remembers enough of each page to ask for it conditionally, to walk on after a 304, and to leave out unchanged items.
type pageCache struct {
	Cached []cachedPage `json:"outlines,omitempty"` // by the page's index in the walk
}

type cachedPage struct {
	Summary
	ReadAt     time.Time `json:"read_at,omitzero"`      // when it was last read in full
	PositionID uint64    `json:"position_id,omitempty"` // is 0 in a page that an earlier release cached
}

// prepare gives a request the digest of the page that was cached at its index, which is of use at any position.
// It adds the validators only if the position is the same, and the page has been read in full within refresh.
func (c *pageCache) prepare(request *Task, refresh time.Duration) {
	if request.Index >= len(c.Cached) {
		return
	}
	page := c.Cached[request.Index]
	request.Digest = page.Digest
	if request.At.Sub(page.ReadAt) < refresh && (page.PositionID == 0 || page.PositionID == request.ID()) {
		request.Validators = page.Validators
	}
}

// update caches the answer to a request if it fits. It returns the page's summary, which for a 304 is the one from before.
func (c *pageCache) update(request Task, answer *Page) (summary Summary, cached bool) {
	index, page := request.Index, cachedPage{Summary: answer.Summary, ReadAt: request.At}
	if index > len(c.Cached) {
		return page.Summary, false
	}
	if answer.NotModified && index < len(c.Cached) {
		page = c.Cached[index]
		page.ByPosition = page.ByPosition || page.Next == nil && answer.ByPosition
		page.Next = cmp.Or(answer.Next, page.Next)
	}
	page.PositionID = request.ID()
	c.Cached = slices.Concat(c.Cached[:index], []cachedPage{page}, c.Cached[min(index+1, len(c.Cached)):])
	size := 0
	for i, kept := range c.Cached {
		if size += kept.size(); size > maxCacheBytes && i > 0 {
			c.keepFirst(i)
			break
		}
	}
	return page.Summary, index < len(c.Cached)
}

func (c *pageCache) keepFirst(pages int) { c.Cached = c.Cached[:min(len(c.Cached), pages)] }

// size decides which pages are cached, so a change to it would break the replay of running workflows.
func (p cachedPage) size() int {
	const fixed = 48
	size := fixed + len(p.Digest) + len(p.Resume) + len(p.Validators.ETag) + len(p.Validators.LastModified)
	if p.Next != nil {
		size += len(p.Next.URL) + len(p.Next.Cursor) + len(p.Next.Since) + len(p.Next.Until)
	}
	return size
}
