package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/spec"
)

// URLRule says whether a feed may go on under another url. Only the user can know that two URLs give the same list.
type URLRule bool

// The rules. AnyURL is what apply --keep-place asks for.
const (
	SameURL URLRule = false
	AnyURL  URLRule = true
)

// SpecHashes tell which parts of a spec have changed since a Feed was saved, and so what the Feed must forget.
type SpecHashes struct {
	Identity [len(identityFields)]uint64 `json:"identity"`        // what an item is, which may not change, but see URLRule
	Walk     uint64                      `json:"walk"`            // how pages are found and read
	Resume   uint64                      `json:"resume"`          // what the resume position is
	Time     uint64                      `json:"time"`            // what the watermark is
	Body     uint64                      `json:"body,omitempty"`  // a part of the identity; 0 if there is none
	Check    uint64                      `json:"check,omitempty"` // the same, of check and args
}

var identityFields = [...]string{"url", "items", "key", "version"}

// urlField is the place of url among identityFields.
const urlField = 0

// HashSpec returns the hashes of a spec whose defaults are filled.
func HashSpec(w *spec.Watch) SpecHashes {
	hash := func(parts ...any) uint64 {
		encoded, _ := json.Marshal(parts) // a valid spec always encodes
		return xxhash.Sum64(encoded)
	}
	walk := []any{w.Headers, w.Credential, w.Format, w.Statuses, w.Classify, w.Updated, w.Select, w.Since, w.Page, w.Order, w.Start}
	if wantsDeletions(w) { // a field that release 1 lacked counts only where it is set, so that stored hashes hold
		walk = append(walk, spec.ChangeDeleted)
	}
	var body, check uint64
	if w.Check != "" {
		check = hash(w.Check, w.Args)
	}
	if w.Body != "" {
		body = hash(w.Body)
	}
	if w.Method == spec.MethodPost || w.Expand.URL != "" {
		walk = append(walk, w.Method, w.Expand.URL != "")
	}
	if w.Separator != "" || w.Compression != "" {
		walk = append(walk, w.Separator, w.Compression)
	}
	return SpecHashes{
		Body:     body,
		Check:    check,
		Identity: [...]uint64{hash(w.URL), hash(w.Items), hash(w.Key), hash(w.Version)},
		Walk:     hash(walk...),
		Resume:   hash(w.Page.Resume != "", w.Page.Param),
		Time:     hash(w.Updated),
	}
}

// allow looks at the url last, so that it offers --keep-place only where that is enough.
func (r SpecHashes) allow(next SpecHashes, rule URLRule) error {
	const startOver = `use "apply --start-over ID", or cancel the watch if it runs and start it with --fresh`
	const changed = "%s: changing it makes the watch's checkpoint meaningless; to begin again, " + startOver
	for i, name := range identityFields {
		if i != urlField && r.Identity[i] != next.Identity[i] {
			return fmt.Errorf(changed, name)
		}
	}
	switch {
	case r.Check != next.Check:
		return fmt.Errorf(changed, "check or args")
	case r.Body != next.Body:
		return fmt.Errorf(changed, "body")
	case r.Identity[urlField] != next.Identity[urlField] && rule == SameURL:
		return errors.New(`url: changing it may make this another list; if it is the same one, as with a new page size, use "apply --keep-place"; to begin again, ` + startOver)
	}
	return nil
}

// CheckChange reports why a running watch cannot go from one spec to another.
func CheckChange(from, to *spec.Watch, rule URLRule) error {
	if from.Store && !to.Store {
		return errors.New("store: a running watch cannot leave its store; cancel it and start it without store, which needs --fresh once it has moved in")
	}
	return HashSpec(from).allow(HashSpec(to), rule)
}

// Adapt forgets what is no longer true after a change of spec. It fails, and changes nothing, if the feed cannot follow that change.
func (f *Feed) Adapt(from SpecHashes, w *spec.Watch, rule URLRule) error {
	c, to := &f.Cursor, HashSpec(w)
	if err := from.allow(to, rule); err != nil {
		return err
	}
	newURL := from.Identity[urlField] != to.Identity[urlField]
	if from.Walk != to.Walk || newURL {
		c.abandonWalk()
		if !wantsDeletions(w) {
			c.Believed, c.Withheld = 0, Withheld{}
		}
		f.flush()
	}
	if from.Resume != to.Resume {
		c.Resume, c.TentativeResume = "", ""
	}
	// A resume position that is a URL would lead to the old list for ever. A cursor is sent to the new url.
	if newURL && w.Page.Resume != "" && paging.RouteOf(&w.Endpoint, w.Page, paging.Position{}).ResumesAtURL() {
		c.restart(RestartFeed)
	}
	if from.Time != to.Time {
		c.Watermark, c.Pending, c.Tentative = time.Time{}, time.Time{}, time.Time{}
	}
	return nil
}
