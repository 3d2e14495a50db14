package wait

import (
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// A request is written to history. If each carried all the pages before it, a walk would cost the square of its length.
// So the pages of a long walk stay in the workflow. The last page is sent there too, and Judge reads the whole list.
const (
	maxCarriedBytes  = 4 << 10
	maxLastPageBytes = 1 << 20
)

// LastPage is what Judge needs to know of the response that ended a walk.
type LastPage struct {
	URL     string            `json:"url"`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty"`
}

// ForHistory returns the request without the pages of a long walk.
func (r Task) ForHistory() Task {
	if size := r.Walk.compressed(); size > maxCarriedBytes && !r.Walk.Carry {
		// This placeholder does not decompress, which stops a worker of release 1 from taking the last page for the whole list.
		r.Walk.Pages, r.Walk.LeftOut = [][]byte{{0}}, size
	}
	return r
}

// lastPage hands the last page back to the workflow, or asks for the other pages if it is too large for that.
func lastPage(w *spec.Wait, r *response.Reader, items []any) *Page {
	last := &LastPage{URL: r.URL, Status: r.Status}
	if strings.Contains(w.State+w.Progress+w.Detail+w.Output+w.Result, "$headers") {
		last.Headers = maps.Clone(r.Headers)
		delete(last.Headers, "set-cookie") // secrets must stay out of history
	}
	page := packed.Compress(jq.Encode(append([]any{}, items...)))
	size := len(page)
	for name, value := range last.Headers {
		size += 6 * (len(name) + len(value)) // JSON's longest escape
	}
	if size > maxLastPageBytes {
		return &Page{Carry: true}
	}
	return &Page{Items: page, Last: last}
}

// Judge applies a wait's rules to the pages of a walk and the page that ended it. It makes no request, and
// changes the attempt that read the last page only if the list is past a limit.
func Judge(w *spec.Wait, walk Walk, kept string, attempt meter.Attempt, page *Page) (meter.Attempt, *Reading) {
	r := response.NewReader(source.Response{URL: page.Last.URL, Status: page.Last.Status, Headers: page.Last.Headers}, w.Format)
	defer r.Close()
	r.SetJSON(jq.Job, kept)
	walk.Pages = append(slices.Clip(walk.Pages), page.Items)
	r.Replace(walk.join(nil))
	reading := observe(w, r, response.Rule{Action: spec.ActionRead})
	if err := r.OverLimit(); err != nil {
		fatal := r.Fatal(spec.ReasonTooLarge, err)
		fatal.Pause, fatal.PauseBy = attempt.Pause, attempt.PauseBy
		return fatal, nil
	}
	reading.Joined = joinedOf(r)
	return attempt, reading
}

func (walk Walk) join(last []any) (any, error) {
	joined := []any{}
	for _, page := range walk.Pages {
		encoded, err := packed.Decompress(page)
		if err != nil {
			return nil, err
		}
		decoded, err := jq.Decode(encoded)
		if err != nil {
			return nil, err
		}
		items, _ := decoded.([]any)
		joined = append(joined, items...)
	}
	return append(joined, last...), nil
}

// Joined identifies the list that a walk has read, so that two walks can be compared.
type Joined struct {
	Count int    `json:"count"`
	Hash  uint64 `json:"hash"` // of each item's id, or of the whole item if it has none
}

// joinedOf describes the list that has replaced a reader's body.
func joinedOf(r *response.Reader) *Joined {
	body, _ := r.Parsed()
	items, _ := body.([]any)
	joined := &Joined{Count: len(items)}
	for _, item := range items {
		if fields, _ := item.(map[string]any); fields["id"] != nil {
			item = fields["id"]
		}
		joined.Hash += xxhash.Sum64(jq.Encode(item))
	}
	return joined
}

func (walk Walk) compressed() int {
	size := walk.LeftOut
	for _, page := range walk.Pages {
		size += len(page)
	}
	return size
}
