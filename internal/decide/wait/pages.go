package wait

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The joined list is bounded as one response is.
const maxJoinedBytes = 32 << 20

// Page is one page of a list that is not yet whole, so the job's state cannot be read from it.
type Page struct {
	Restart bool            `json:"restart,omitempty"` // the server refused the position
	Next    paging.Position `json:"next,omitzero"`
	Items   []byte          `json:"page,omitempty"`
	Bytes   int             `json:"bytes,omitempty"`
	Content uint64          `json:"content,omitempty"` // a hash of the page; 0 if it is empty

	// One of these is set if this is the last page, and the request left out the earlier ones.
	Last  *LastPage `json:"last,omitempty"`  // Judge must read the list
	Carry bool      `json:"carry,omitempty"` // the page must be asked for again, with the others
}

// readPage returns a Page if the walk must go on. On the last page it returns nil, and replaces the
// reader's body with the joined list, or with the reason that there is none.
func readPage(w *spec.Wait, request Task, r *response.Reader, rule response.Rule) (*Page, error) {
	walk := request.Walk
	if rule.Action == "" && len(walk.Pages) > 0 && paging.Refuses(r.Status) && !walk.Restarted {
		return &Page{Restart: true}, nil
	}
	if rule.Fault != nil || rule.Action != spec.ActionRead && (rule.Action != "" || !r.OK()) {
		return nil, nil
	}
	items, err := paging.Items(w.Items, r)
	var links paging.Links
	if err == nil {
		links, err = paging.RouteOf(&w.Endpoint, w.Page, request.Position).Follow(r, items)
	}
	switch {
	case errors.Is(err, paging.ErrOffOrigin), errors.Is(err, jq.ErrLimit):
		return nil, err
	case err != nil:
		r.Replace(nil, err)
	case links.DeadEnd: // a part of the list must not be judged as the whole
		r.Replace(nil, errors.New(paging.DeadEndWarning))
	case links.Next == nil && walk.LeftOut > 0:
		return lastPage(w, r, items), nil
	case links.Next == nil:
		r.Replace(walk.join(items))
	default:
		return walk.pack(items, *links.Next)
	}
	return nil, nil
}

// isOneOfSeveral reports whether a page comes after another, or may have one after it.
func isOneOfSeveral(w *spec.Wait, request Task, r *response.Reader) bool {
	if later := len(request.Walk.Pages) > 0; later || !r.OK() {
		return later
	}
	items, _ := paging.Items(w.Items, r) // a body with no list can still give a next page
	links, err := paging.RouteOf(&w.Endpoint, w.Page, request.Position).Follow(r, items)
	return err != nil || links.Next != nil || links.DeadEnd
}

func (walk Walk) pack(items []any, next paging.Position) (*Page, error) {
	encoded := jq.Encode(items)
	page := &Page{Next: next, Items: packed.Compress(encoded), Bytes: len(encoded)}
	if len(items) > 0 {
		page.Content = xxhash.Sum64(encoded)
	}
	if walk.compressed()+len(page.Items) > paging.MaxItemBytes || walk.Bytes+page.Bytes > maxJoinedBytes {
		return nil, fmt.Errorf("the pages' items are %w of %d KiB compressed or %d MiB in all; keep less of each in items, as in .list | map({status})",
			jq.ErrLimit, paging.MaxItemBytes>>10, maxJoinedBytes>>20)
	}
	return page, nil
}
