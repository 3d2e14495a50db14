package activities

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (w watchReader) need(status int) fetch.Need { return needOf(w.endpoint(), status) }

func (w waitReader) need(status int) fetch.Need {
	if !wait.NeedsBody(w.spec) {
		return fetch.Unneeded
	}
	need, action := needOf(w.endpoint(), status), w.spec.Statuses[status]
	if w := w.spec; need == fetch.Required && w.State == "" && w.Classify == "" && w.Result == "" && w.Items == "" {
		return fetch.Optional // the status alone decides
	}
	observed := action == spec.ActionPending || action == spec.ActionSuccess || action == spec.ActionFailure
	if need == fetch.Unneeded && (observed || w.spec.State == "") {
		return fetch.Wanted // for detail, progress and output
	}
	return need
}

// needOf says how much the rules that waits and watches share depend on a body.
func needOf(e *spec.Endpoint, status int) fetch.Need {
	switch {
	case status/100 == 2, e.Statuses[status] == spec.ActionRead:
		return fetch.Required
	case e.Classify != "":
		return fetch.Wanted
	}
	return fetch.Unneeded
}
