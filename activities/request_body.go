package activities

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (w watchReader) need(status int) source.Need { return needOf(w.endpoint(), status) }

func (w waitReader) need(status int) source.Need {
	if !wait.NeedsBody(w.spec) {
		return source.Unneeded
	}
	need, action := needOf(w.endpoint(), status), w.spec.Statuses[status]
	if w := w.spec; need == source.Required && w.State == "" && w.Classify == "" && w.Result == "" && w.Items == "" {
		return source.Optional // the status alone decides
	}
	observed := action == spec.ActionPending || action == spec.ActionSuccess || action == spec.ActionFailure
	if need == source.Unneeded && (observed || w.spec.State == "") {
		return source.Wanted // for detail, progress and output
	}
	return need
}

// needOf says how much the rules that waits and watches share depend on a body.
func needOf(e *spec.Endpoint, status int) source.Need {
	switch {
	case status/100 == 2, e.Statuses[status] == spec.ActionRead:
		return source.Required
	case e.Classify != "":
		return source.Wanted
	}
	return source.Unneeded
}
