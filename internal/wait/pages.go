package wait

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/jq"
	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/internal/packed"
	"github.com/pollkeeper/pollkeeper/internal/paging"
	"github.com/pollkeeper/pollkeeper/internal/response"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The joined list is bounded as one response is.
const maxJoinedBytes = 32 << 20

// Walk is a poll that has read some of a list's pages.
type Walk struct {
	Next      paging.Position `json:"next,omitzero"`
	Pages     [][]byte        `json:"pages,omitempty"` // each a compressed JSON array
	Bytes     int             `json:"bytes,omitempty"` // of them all, uncompressed
	Trail     paging.Trail    `json:"trail,omitzero"`
	Restarted bool            `json:"restarted,omitempty"`
}

// Turn is a response that moves a walk on, and so is no observation yet.
type Turn struct {
	Restart bool            `json:"restart,omitempty"` // the server refused the position
	Next    paging.Position `json:"next,omitzero"`
	Page    []byte          `json:"page,omitempty"`
	Bytes   int             `json:"bytes,omitempty"`
	Content uint64          `json:"content,omitempty"`
}

// readPage returns a turn for a page that has a successor. On the last page it returns neither result,
// and leaves the joined list, or the reason that there is none, as the reader's body.
func readPage(w *spec.Wait, request Request, r *response.Reader, rule response.Rule, listed func(string) bool) (*Turn, error) {
	walk := request.Walk
	if rule.Action == "" && len(walk.Pages) > 0 && paging.Refuses(r.Status) && !walk.Restarted {
		return &Turn{Restart: true}, nil
	}
	if rule.Fault != nil || rule.Action != spec.ActionRead && (rule.Action != "" || !r.OK()) {
		return nil, nil
	}
	items, err := paging.Items(w.Items, r)
	var way paging.Way
	if err == nil {
		way, err = paging.Route{Page: w.Page, From: request.Position, Home: w.URL, Listed: listed}.Follow(r, len(items))
	}
	switch {
	case errors.Is(err, paging.ErrOffOrigin), errors.Is(err, jq.ErrLimit):
		return nil, err
	case err != nil:
		r.Replace(nil, err)
	case way.DeadEnd: // a part of the list must not be judged as the whole
		r.Replace(nil, errors.New(paging.DeadEndWarning))
	case way.Next == nil:
		r.Replace(walk.join(items))
	default:
		return walk.turn(items, *way.Next)
	}
	return nil, nil
}

// isOneOfSeveral reports whether a page comes after another, or may have one after it.
func isOneOfSeveral(w *spec.Wait, request Request, r *response.Reader, listed func(string) bool) bool {
	if later := len(request.Walk.Pages) > 0; later || !r.OK() {
		return later
	}
	items, _ := paging.Items(w.Items, r) // a body with no list can still give a next page
	way, err := paging.Route{Page: w.Page, From: request.Position, Home: w.URL, Listed: listed}.Follow(r, len(items))
	return err != nil || way.Next != nil
}

func (walk Walk) turn(items []any, next paging.Position) (*Turn, error) {
	encoded := jq.Encode(items)
	turn := &Turn{Next: next, Page: packed.Compress(encoded), Bytes: len(encoded), Content: xxhash.Sum64(encoded)}
	compressed := len(turn.Page)
	for _, page := range walk.Pages {
		compressed += len(page)
	}
	if compressed > paging.MaxItemBytes || walk.Bytes+turn.Bytes > maxJoinedBytes {
		return nil, fmt.Errorf("the pages' items are %w of %d KiB compressed or %d MiB in all; keep less of each in items, as in .list | map({status})",
			jq.ErrLimit, paging.MaxItemBytes>>10, maxJoinedBytes>>20)
	}
	return turn, nil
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

// turn moves the walk on. The poll stays open, so its next request is due at once.
func (m *Machine) turn(w *spec.Wait, turn *Turn, now time.Time) *meter.Ending {
	if turn.Restart {
		m.Walk = Walk{Restarted: true}
		return nil
	}
	stuck := m.Walk.Trail.Pass(w.Page.Style, m.Request(w, now).Position, turn.Content, &turn.Next)
	m.Walk.Next, m.Walk.Bytes = turn.Next, m.Walk.Bytes+turn.Bytes
	m.Walk.Pages = append(slices.Clip(m.Walk.Pages), turn.Page)
	return stuck
}
