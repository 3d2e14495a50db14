package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/spec"
)

func planSheet(p plan.Plan) *sheet {
	s := &sheet{}
	s.row("Plan", "%s", clauses(" ", string(p.Kind), p.ID))
	if p.Group != nil {
		s.group(p.Group)
	} else {
		s.run(p, s.gap)
		s.loadNotes(p.Load)
	}
	s.gap()
	for _, warning := range p.Warnings {
		s.row("Warning", "%s: %s", warning.Field, warning.Message)
	}
	s.rowIf("Warnings", clause(len(p.Warnings) == 0, "none"))
	return s
}

// run writes a wait or watch, and calls gap between its sections.
func (s *sheet) run(p plan.Plan, gap func()) {
	s.rowIf("Preset", p.Preset)
	s.schedule(p.Polling)
	gap()
	if p.Wait != nil {
		s.waitRules(p.Wait, p.Retry.DeniedFor)
	} else {
		s.itemRules(p.Watch)
		gap()
		s.delivery(p.Watch)
	}
	gap()
	s.retries(p.Polling)
	gap()
	s.load(p.Polling)
}

func (s *sheet) schedule(p *plan.Polling) {
	gap := p.Interval
	s.row("Request", "GET %s", p.URL)
	s.row("", "read as %s, within %s%s", p.Format, gap.Timeout, clause(p.Credential != "", ", with the credential %s", p.Credential))
	s.row("Interval", "%s", clauses(", ",
		fmt.Sprintf("at once, then %s after each poll", gap.Every),
		clause(gap.Longest > gap.Every, "growing %gx to %s while nothing changes", gap.Growth, gap.Longest),
		clause(gap.Jitter > 0, "±%s", percentOf(gap.Jitter))))
	s.row("Freshness", "a change waits at most %s for the next poll, unless the server fails or asks for a pause", gap.Freshness)
	if len(p.Validators.Headers) == 0 {
		s.row("Validators", "none, as a 304 of one page says nothing of the others")
		return
	}
	s.row("Validators", "ETag as If-None-Match and Last-Modified as If-Modified-Since, if the server gives them; a full read at least every %s", p.Validators.Refresh)
}

func (s *sheet) waitRules(w *plan.Wait, deniedFor spec.Duration) {
	if w.State == "" {
		s.row("Health check", "a 2xx other than 202 is success; 202, 404, 5xx and network errors are pending")
	} else {
		s.row("State", "%s", w.State)
		s.row("Success", "%s", commaList(w.Success))
		s.row("Failure", "%s", cmp.Or(commaList(w.Failure), "no state"))
		s.rowIf("Blocked", commaList(w.Blocked))
		s.row("Pending", "%s", cmp.Or(commaList(w.Pending), clause(w.Pending == nil, "any other state"), "no state"))
		s.row("Unknown", "%s ends the wait after %s", cmp.Or(clause(w.Pending != nil, "an unlisted or unreadable state"), "an unreadable state"), w.UnknownFor)
		s.row("Not found", "a 404 is pending for %s; once the job was seen, three in a row end the wait%s", w.NotFoundFor,
			clause(deniedFor > 0, ", if they span %s", deniedFor))
	}
	s.rowIf("Confirmations", clause(w.Confirmations > 1, "%d successes in a row", w.Confirmations))
	s.rowIf("Progress", w.Progress)
	s.rowIf("Stall", clause(w.StallAfter > 0, "handed off after %s with no change of state or progress", w.StallAfter))
	s.rowIf("Detail", w.Detail)
	s.rowIf("Output", w.Output)
	if page := w.Page; page != nil {
		s.row("Items", "%s; a poll reads every page, and the rules see the joined list", w.Items)
		s.row("Paging", "%s", clauses("; ", pagingWords(page), clause(page.More != "", "stops when %s is false", page.More)))
		s.row("", "a success read from several pages counts only if a second walk, in the same poll, agrees")
	}
	s.rowIf("Result", clause(w.Result != "", "after success, GET %s%s", w.Result, clause(w.ResultSink != "", ", streamed to the sink %s", w.ResultSink)))
}

func (s *sheet) retries(p *plan.Polling) {
	retry := p.Retry
	var retried []string
	for _, run := range retry.Statuses {
		retried = append(retried, fmt.Sprint(run.From)+clause(run.To > run.From, "-%d", run.To))
	}
	retried = append(retried, clause(retry.RateLimited403, "a 403 for a rate limit"), clause(retry.NetworkErrors, "network errors"))
	s.row("Retried", "%s", cmp.Or(clauses(", ", retried...), "nothing"))
	var rules []string
	for _, status := range slices.Sorted(maps.Keys(p.Statuses)) {
		rules = append(rules, fmt.Sprintf("%d is %s", status, p.Statuses[status]))
	}
	s.rowIf("Statuses", commaList(rules))
	s.rowIf("Classify", clause(p.Classify != "", "%s (comes before the statuses)", p.Classify))
	if len(retry.Delays) == 0 {
		s.row("Backoff", "one try for each request")
	} else {
		s.row("Backoff", "%d tries, waiting %s%s (±%s)", retry.Attempts, commaList(retry.Delays),
			clause(len(retry.Delays) < retry.Attempts-1, " and so on"), percentOf(retry.Jitter))
	}
	s.row("", "%s", cmp.Or(clause(retry.GiveUpAfter > 0, "gives up after %s in a row", quantity(retry.GiveUpAfter, "failed poll")), "polling goes on after a failed poll"))
	s.rowIf("Denied", clause(retry.DeniedFor > 0, "once a poll has been complete, a 401, 403 or 404 only fails the poll for %s, and then ends the run", retry.DeniedFor))
}

func (s *sheet) load(p *plan.Polling) {
	budget := p.Budget
	s.row("Budget", "%s", cmp.Or(clauses(", ",
		clause(budget.Time > 0, "%s", budget.Time),
		clause(budget.Polls > 0, "%s", quantity(budget.Polls, "poll")),
		clause(budget.Requests > 0, "%s", quantity(budget.Requests, "request")),
		clause(budget.Cost > 0, "cost %s", decimal.NewFromFloat(budget.Cost))), "none"))
	s.spend(p.Load)
}

func (s *sheet) spend(load plan.Load) {
	words := func(spend plan.Spend) string {
		return clauses(", ", quantity(spend.Polls, "poll"), quantity(spend.Requests, "request"),
			clause(spend.Cost > 0, "cost %s", decimal.NewFromFloat(spend.Cost)), quantity(spend.Actions, "Temporal action"))
	}
	s.row("When quiet", "%s a %s", words(load.Quiet), load.Per)
	s.row("Worst case", "%s a %s", words(load.Worst), load.Per)
	s.row("Foreground", "about %d queries a %s when quiet, and up to %d", load.Quiet.Queries, load.Per, load.Worst.Queries)
}

func (s *sheet) loadNotes(load plan.Load) {
	s.row("", "A poll is 2 actions (a timer and an activity), and a retry 1.")
	s.row("", "Each query is billed as one more action. A run that nobody follows, as with --detach, makes none.")
	s.rowIf("", clause(load.Paged, "These are for one page a poll: pages multiply them, and a wait reads several pages twice before it succeeds."))
	s.rowIf("", clause(load.Paged, "A watch's deliveries, pokes and acknowledgements add actions."))
}

func percentOf(fraction float64) string {
	return decimal.NewFromFloat(fraction).Shift(2).String() + "%"
}

func (s *sheet) itemRules(w *plan.Watch) {
	s.row("Items", "%s", cmp.Or(w.Items, "the whole body is one item"))
	s.rowIf("Key", w.Key)
	s.rowIf("Updated", w.Updated)
	s.rowIf("Created", w.Created)
	s.row("Version", "%s", cmp.Or(clause(w.Version != "", "%s (a known key is sent again when this changes)", w.Version), "none, so an edit to a known item is not sent"))
	s.rowIf("Select", clause(w.Select != ".", "%s", w.Select))
	s.rowIf("Changes", clause(len(w.Changes) == 1, "only %s", commaList(w.Changes)))
	s.row("Start", "%s%s", w.Start, clause(w.Once, "; ends after one complete poll"))
	if since := w.Since; since != nil {
		s.row("Since", "?%s=%s is the newest time seen less an overlap of %s, as %s in %s%s", since.Param, since.Template,
			since.Overlap, since.Format, since.Zone, clause(since.MaxAge > 0, ", at most %s back", since.MaxAge))
	}
	if page := w.Page; page != nil {
		s.row("Paging", "%s", clauses("; ", pagingWords(page),
			clause(page.More != "", "stops when %s is false", page.More),
			clause(page.Resume != "", "the next poll starts at %s", page.Resume),
			clause(w.Order == spec.OrderNewestFirst, "newest first, so it stops at a page with nothing fresh")))
		s.rowIf("", shiftingWords(page))
	}
	s.row("Dedup", "a key is kept while it is listed and for %s after, up to %s", w.Dedup.Window, quantity(w.Dedup.MaxKeys, "key"))
}

// shiftingWords says what a watch does about rows that move between pages during a walk.
func shiftingWords(page *spec.Page) string {
	const again = "a later poll reads again for rows that shifted during a walk"
	switch said := page.ByPosition != nil; {
	case said && !*page.ByPosition:
		return "by_position is false, so nothing is read again for rows that shifted"
	case said, page.Style.ByPosition() && page.Resume == "":
		return "the next position counts rows or pages, so " + again
	case page.Resume != "", page.Style != spec.PageLink && page.Next == "":
		return ""
	}
	return "if the next URL shows an offset or page number, " + again + "; set page.by_position if a cursor hides one"
}

func pagingWords(page *spec.Page) string {
	switch {
	case page.Style == spec.PageLink:
		return "follows the Link header, if there is one"
	case page.Style.ByPosition():
		return fmt.Sprintf("by %s in ?%s=, from %d to the first empty page", page.Style, page.Param, *page.First)
	case page.Next == "":
		return "one page a poll"
	case page.Style == spec.PageCursor:
		return fmt.Sprintf("sends the cursor %s as ?%s=", page.Next, page.Param)
	}
	return "follows the URL in " + page.Next
}

func (s *sheet) delivery(w *plan.Watch) {
	if to := w.Deliver; to != nil {
		s.row("Delivery", "to %s, in batches of up to %d; if it refuses, polling is held, and the watch is handed off after %s",
			targetPhrase(to.Target), to.Batch, to.GiveUpAfter)
	} else {
		s.row("Delivery", "to the inbox; polling is held while it is full")
	}
	if wake := w.Wake; wake != nil {
		s.row("Wake", "%s", clauses("; ", "pokes "+targetPhrase(wake.Target)+" when there are events",
			clause(*wake.MaxRepokes > 0, "again every %s while they are unread, up to %s", wake.RepokeAfter, quantity(*wake.MaxRepokes, "time")),
			clause(wake.Quiet != spec.Quiet{}, "held from %s to %s %s", wake.Quiet.From, wake.Quiet.To, cmp.Or(wake.Quiet.Zone, "UTC"))))
	}
	s.row("Unhealthy", "after failing for %s%s", w.Unhealthy.FailingFor, clause(w.Unhealthy.SilentFor > 0, ", or %s with no event", w.Unhealthy.SilentFor))
	s.row("Webhooks", "advised after %s in a row, or %s within an hour%s",
		quantity(w.Advice.EmptyPolls, "empty poll"), quantity(w.Advice.Items, "item"), clause(w.Advice.HandOff, "; the watch then ends"))
}

func targetPhrase(t spec.Target) string {
	switch {
	case t.Webhook != "":
		return "the webhook " + t.Webhook + clause(t.Credential != "", " (credential %s)", t.Credential)
	case t.Sink != "":
		return "the sink " + t.Sink
	}
	return "the workflow " + t.Workflow + clause(t.TaskQueue != "", " on %s", t.TaskQueue)
}
