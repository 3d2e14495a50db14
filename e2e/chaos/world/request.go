package world

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// One request for a record's own page in this many finds it missing, as on a replica that lags.
const laggingOdds = 10

// answerFeed fills in the reply to a request for a feed's list, or for one of its records.
func (t *Target) answerFeed(r *reply, request *http.Request) {
	f, asked := t.feed, *request.URL
	if f.posted {
		asked.RawQuery = postedQuery(request).Encode()
	}
	query := asked.Query()
	switch from, to := rangeOf(query); {
	case f.posted != (request.Method == http.MethodPost):
		r.status = http.StatusMethodNotAllowed
	case f.window > 0 && (to.IsZero() || to.Sub(from) > f.window):
		r.status = http.StatusBadRequest
	case query.Has("item") && t.faults.IntN(laggingOdds) == 0:
		r.status = http.StatusNotFound
		f.moves[judge.NotYetThere]++
	case query.Has("item"):
		revision, _ := strconv.Atoi(query.Get("revision")) // the judge refuses an event with revision 0
		r.body = judge.Item{Key: query.Get("item"), Revision: revision, Detail: query.Get("item")}
	default:
		r.body, r.next = f.list(asked)
	}
}

// postedQuery returns the fields of a JSON body that are not null.
func postedQuery(request *http.Request) url.Values {
	var fields map[string]string
	_ = json.NewDecoder(request.Body).Decode(&fields) // the worker may be dead
	query := url.Values{}
	for name, value := range fields {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}
