package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Plan writes what a spec will do and spend, and its risks.
func (s Screen) Plan(p plan.Plan) error {
	e := &explanation{}
	e.row("Plan", "%s", clauses(" ", string(p.Kind), p.ID))
	if p.Group != nil {
		e.group(p.Group)
	} else {
		e.run(p, e.blankLine)
		e.loadNotes(p.Load, p.Watch != nil && p.Watch.Store)
	}
	e.blankLine()
	for _, warning := range p.Warnings {
		e.row("Warning", "%s: %s", warning.Field, warning.Message)
	}
	e.rowIf("Warnings", clause(len(p.Warnings) == 0, "none"))
	return s.write(e.String())
}

// run writes a wait or watch, and calls gap between its sections.
func (e *explanation) run(p plan.Plan, gap func()) {
	e.rowIf("Preset", p.Preset)
	if p.Wait != nil {
		e.job(p.Wait)
	}
	e.schedule(p.Polling)
	gap()
	if p.Wait != nil {
		e.waitRules(p.Wait, p.Polling)
	} else {
		e.itemRules(p.Watch)
		gap()
		e.delivery(p.Watch)
	}
	gap()
	e.retries(p.Polling)
	gap()
	e.load(p.Polling)
}

func (e *explanation) schedule(p *plan.Polling) {
	gap := p.Interval
	e.request(p)
	e.rowIf("Separator", clause(p.Separator != "", "%q", p.Separator))
	e.rowIf("Compression", clause(p.Compression != "", "the result, or else the polled body, is a %s file", p.Compression))
	e.row("Interval", "%s", clauses(", ",
		fmt.Sprintf("at once, then %s after each poll", gap.Every),
		clause(gap.Longest > gap.Every, "growing %gx to %s while nothing changes", gap.Growth, gap.Longest),
		clause(gap.Jitter > 0, "±%s", percentOf(gap.Jitter))))
	e.row("Freshness", "a change waits at most %s for the next poll, unless the server fails or asks for a pause", gap.Freshness)
	if p.Method == "" {
		return
	}
	if len(p.Validators.Headers) == 0 {
		e.row("Validators", "none, as %s", cmp.Or(clause(p.Method == spec.MethodPost, "a POST cannot be conditional"), "a 304 of one page says nothing of the others"))
		return
	}
	e.row("Validators", "ETag as If-None-Match and Last-Modified as If-Modified-Since, if the server gives them; a full read at least every %s", p.Validators.Refresh)
}

func (e *explanation) waitRules(w *plan.Wait, p *plan.Polling) {
	if w.State == "" {
		e.row("Health check", "%s", healthRule(p, w.Gone))
	} else {
		e.row("State", "%s", w.State)
		e.row("Success", "%s", commaList(w.Success))
		e.row("Failure", "%s", cmp.Or(commaList(w.Failure), "no state"))
		e.rowIf("Blocked", commaList(w.Blocked))
		e.row("Pending", "%s", cmp.Or(commaList(w.Pending), clause(w.Pending == nil, "any other state"), "no state"))
		e.row("Unknown", "%s ends the wait after %s", cmp.Or(clause(w.Pending != nil, "an unlisted or unreadable state"), "an unreadable state"), w.UnknownFor)
	}
	if deniedFor := p.Retry.DeniedFor; w.State != "" && p.Check == "" {
		e.row("Not found", "a 404 is pending for %s; once the job was seen, three in a row end the wait%s", w.NotFoundFor,
			clause(deniedFor > 0, ", if they span %s", deniedFor))
	}
	e.rowIf("Confirmations", clause(w.Confirmations > 1, "%d successes in a row", w.Confirmations))
	e.rowIf("Progress", w.Progress)
	e.rowIf("Stall", clause(w.StallAfter > 0, "handed off after %s with no change of state or progress", w.StallAfter))
	e.rowIf("Detail", w.Detail)
	e.rowIf("Output", w.Output)
	e.rowIf("Items", clause(w.Page == nil, "%s", w.Items))
	if page := w.Page; page != nil {
		e.row("Items", "%s; a poll reads every page, and the rules see the joined list", w.Items)
		e.row("Paging", "%s", clauses("; ", pagingWords(page), clause(page.More != "", "stops when %s is false", page.More)))
		e.row("", "a success read from several pages counts only if a second walk, in the same poll, agrees")
	}
	e.rowIf("Result", clause(w.Result != "", "after success, GET %s%s%s", w.Result,
		clause(w.ResultFormat != "", ", read as %s", w.ResultFormat), clause(w.ResultSink != "", ", streamed to the sink %s", w.ResultSink)))
}

func (e *explanation) retries(p *plan.Polling) {
	retry := p.Retry
	var retried []string
	for _, run := range retry.Statuses {
		retried = append(retried, fmt.Sprint(run.From)+clause(run.To > run.From, "-%d", run.To))
	}
	retried = append(retried, clause(retry.RateLimited403, "a 403 for a rate limit"), clause(retry.NetworkErrors, "%s",
		cmp.Or(clause(p.Check != "", "any failure but exit 65 or a fatal error"), "network errors")))
	e.row("Retried", "%s", cmp.Or(clauses(", ", retried...), "nothing"))
	var rules []string
	for _, status := range slices.Sorted(maps.Keys(p.Statuses)) {
		rules = append(rules, fmt.Sprintf("%d is %s", status, p.Statuses[status]))
	}
	e.rowIf("Statuses", commaList(rules))
	e.rowIf("Classify", clause(p.Classify != "", "%s (comes before the statuses)", p.Classify))
	if len(retry.Delays) == 0 {
		e.row("Backoff", "one try for each request")
	} else {
		e.row("Backoff", "%d tries, waiting %s%s (±%s)", retry.Attempts, commaList(retry.Delays),
			clause(len(retry.Delays) < retry.Attempts-1, " and so on"), percentOf(retry.Jitter))
	}
	e.row("", "%s", cmp.Or(clause(retry.GiveUpAfter > 0, "gives up after %s in a row", quantity(retry.GiveUpAfter, "failed poll")), "polling goes on after a failed poll"))
	e.rowIf("Denied", clause(retry.DeniedFor > 0, "once a poll has been complete, a 401, 403 or 404 only fails the poll for %s, and then ends the run", retry.DeniedFor))
}

func (e *explanation) load(p *plan.Polling) {
	budget := p.Budget
	e.row("Budget", "%s", cmp.Or(clauses(", ",
		clause(budget.Time > 0, "%s", budget.Time),
		clause(budget.Polls > 0, "%s", quantity(budget.Polls, "poll")),
		clause(budget.Requests > 0, "%s", quantity(budget.Requests, "request")),
		clause(budget.Cost > 0, "cost %s", decimal.NewFromFloat(budget.Cost))), "none"))
	e.spend(p.Load)
}

func (e *explanation) spend(load plan.Load) {
	words := func(spend plan.Spend) string {
		return clauses(", ", quantity(spend.Polls, "poll"), quantity(spend.Requests, "request"),
			clause(spend.Cost > 0, "cost %s", decimal.NewFromFloat(spend.Cost)), quantity(spend.Actions, "Temporal action"))
	}
	e.row("When quiet", "%s a %s", words(load.Quiet), load.Per)
	e.row("Worst case", "%s a %s", words(load.Worst), load.Per)
	e.row("Foreground", "about %d queries a %s when quiet, and up to %d", load.Quiet.Queries, load.Per, load.Worst.Queries)
}

func (e *explanation) loadNotes(load plan.Load, stored bool) {
	e.row("", "A poll is 2 actions (a timer and an activity), and a retry 1. A shift, which makes many quiet polls, is 2.")
	e.row("", "A worker that has shifts adds about 720 heartbeats an hour, however many runs share them.")
	e.row("", "Each query is billed as one more action. A run that nobody follows, as with --detach, makes none.")
	if stored {
		e.row("", "These are for one page a poll: pages multiply the requests. With a store, up to a second's worth of pages go in one activity, and deliveries likewise.")
		e.row("", "Pokes and acknowledgements add actions.")
		return
	}
	e.rowIf("", clause(load.Paged, "These are for one page a poll: pages multiply the requests, and the actions outside shifts; a wait reads several pages twice before it succeeds."))
	e.rowIf("", clause(load.Paged, "A watch's deliveries, pokes and acknowledgements add actions."))
}

func percentOf(fraction float64) string {
	return decimal.NewFromFloat(fraction).Shift(2).String() + "%"
}

func (e *explanation) itemRules(w *plan.Watch) {
	e.row("Items", "%s", cmp.Or(w.Items, "the whole body is one item"))
	e.rowIf("Key", w.Key)
	e.rowIf("Updated", w.Updated)
	e.rowIf("Created", w.Created)
	e.row("Version", "%s", cmp.Or(clause(w.Version != "", "%s (a known key is sent again when this changes)", w.Version), "none, so an edit to a known item is not sent"))
	e.rowIf("Select", clause(w.Select != ".", "%s", w.Select))
	e.rowIf("Changes", cmp.Or(clause(len(w.Changes) == 1, "only %s", commaList(w.Changes)), clause(w.Deletions.AtMost > 0, "%s", commaList(w.Changes))))
	e.row("Start", "%s%s", w.Start, clause(w.Once, "; ends after one complete poll"))
	if since := w.Since; since != nil {
		e.row("Since", "%s is the newest time seen less an overlap of %s, as %s in %s%s", cmp.Or(clause(since.Param != "", "?%s=%s", since.Param, since.Template), "$since"),
			since.Overlap, since.Format, since.Zone, clause(since.MaxAge > 0, ", at most %s back", since.MaxAge))
		e.rowIf("Until", clause(since.UntilParam != "", "?%s= is the end of the range", since.UntilParam))
		e.rowIf("Window", clause(since.Window > 0, "a request spans at most %s, overlap included; a poll that is behind reads one window after another, each with its own requests", since.Window))
	}
	if expand := w.Expand; expand != nil {
		e.row("Expand", "GET %s, %d at a time, read as %s; an item that is not found for %s is sent as listed", expand.URL, expand.Concurrency, expand.Format, expand.NotFoundFor)
		e.row("", "each new or changed item costs one more request, which the figures below leave out")
	}
	if page := w.Page; page != nil {
		e.row("Paging", "%s", clauses("; ", pagingWords(page),
			clause(page.More != "", "stops when %s is false", page.More),
			clause(page.Resume != "", "the next poll starts at %s", page.Resume),
			clause(w.Order == spec.OrderNewestFirst, "newest first, so it stops at a page with nothing fresh")))
		e.rowIf("", shiftingWords(page))
	}
	e.keys(w)
}

func (e *explanation) keys(w *plan.Watch) {
	switch {
	case !w.Store:
		e.row("Dedup", "a key is kept while it is listed and for %s after, up to %s; store: true has no cap", w.Dedup.Window, quantity(w.Dedup.MaxKeys, "key"))
		return
	case w.Deletions.AtMost == 0:
		e.row("Dedup", "a key is kept while it is listed and for %s after, with no cap", w.Dedup.Window)
	default:
		e.row("Dedup", "a key is kept until it is deleted, with no cap")
		e.row("Deletions", "a key that two complete walks in a row do not list is sent as deleted%s", clause(w.Once, "; the second follows at once"))
		e.rowIf("", clause(w.Deletions.AtMost < 1, "if over %s of the keys, and more than 10, vanish at once, none is sent and the watch %s",
			percentOf(w.Deletions.AtMost), cmp.Or(clause(w.Once, "ends as %s", spec.ObservationError), "is unhealthy")))
	}
	e.row("Store", "keys and events are in the worker's store; delivered events are kept for %s, to print or replay", w.Retain)
}

// shiftingWords says what a watch does about rows that move between pages during a walk.
func shiftingWords(page *spec.Page) string {
	const again = "a later poll reads again for rows that moved during a walk"
	switch said := page.ByPosition != nil; {
	case said && !*page.ByPosition:
		return "by_position is false, so nothing is read again for rows that moved"
	case said, page.Style.ByPosition() && page.Resume == "":
		return "the next position counts rows or pages, so " + again
	case page.Resume != "", page.Style != spec.PageLink && page.Next == "":
		return ""
	}
	return "if the next URL shows an offset or page number, " + again + "; set page.by_position if a cursor hides one"
}

func pagingWords(page *spec.Page) string {
	where := cmp.Or(clause(page.Param != "", "?%s=", page.Param), "the body's $page")
	switch {
	case page.Style == spec.PageLink:
		return "follows the Link header, if there is one"
	case page.Style.ByPosition():
		return fmt.Sprintf("by %s in %s, from %d to the first empty page", page.Style, where, *page.First)
	case page.Next == "":
		return "one page a poll"
	case page.Style == spec.PageCursor:
		return fmt.Sprintf("sends the cursor %s as %s", page.Next, where)
	}
	return "follows the URL in " + page.Next
}

func (e *explanation) delivery(w *plan.Watch) {
	if to := w.Deliver; to != nil {
		e.row("Delivery", "to %s, %s; if it refuses, polling is held, and the watch is handed off after %s%s", targetPhrase(to.Target),
			cmp.Or(clause(to.Body != "", "one POST for each event"), fmt.Sprintf("in batches of up to %d", to.Batch)), to.GiveUpAfter,
			clause(to.Rejected.Sink != "", "; an event that it rejects %s goes to the sink %s", quantity(to.Rejected.After, "time"), to.Rejected.Sink))
	} else {
		e.row("Delivery", "to the inbox; polling is held while it is full")
	}
	if wake := w.Wake; wake != nil {
		e.row("Wake", "%s", clauses("; ", "pokes "+targetPhrase(wake.Target)+" when there are events",
			clause(*wake.MaxRepokes > 0, "again every %s while they are unread, up to %s", wake.RepokeAfter, quantity(*wake.MaxRepokes, "time")),
			clause(wake.Quiet != spec.Quiet{}, "held from %s to %s %s", wake.Quiet.From, wake.Quiet.To, cmp.Or(wake.Quiet.Zone, "UTC"))))
	}
	e.row("Unhealthy", "after failing for %s%s", w.Unhealthy.FailingFor, clause(w.Unhealthy.SilentFor > 0, ", or %s with no event", w.Unhealthy.SilentFor))
	e.row("Webhooks", "advised after %s in a row, or %s within an hour%s",
		quantity(w.Advice.EmptyPolls, "empty poll"), quantity(w.Advice.Items, "item"), clause(w.Advice.HandOff, "; the watch then ends"))
}

func targetPhrase(t spec.Target) string {
	switch {
	case t.Webhook != "":
		return "the webhook " + t.Webhook + clause(t.Credential != "", " (credential %s)", t.Credential)
	case t.Credential != "":
		return "the webhook of the credential " + t.Credential
	case t.Sink != "":
		return "the sink " + t.Sink
	}
	return "the workflow " + t.Workflow + clause(t.TaskQueue != "", " on %s", t.TaskQueue)
}

func (e *explanation) group(g *plan.Group) {
	ends := "any other outcome of one ends the group"
	if g.Need == spec.NeedAny {
		ends = "the first that is satisfied ends the group"
	}
	e.row("Need", "%s of %s; %s and cancels the rest", g.Need, quantity(len(g.Members), "wait"), ends)
	for _, name := range slices.Sorted(maps.Keys(g.Members)) {
		e.blankLine()
		e.row("Member", "%s", name)
		e.run(g.Members[name], func() {})
	}
	e.blankLine()
	e.row("Together", "for at most %s, if no member ends the group early", g.Time)
	e.spend(g.Load)
	e.loadNotes(g.Load, false)
}
