package probe

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/redact"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	sampledItems      = 5
	maxSampleBytes    = 200
	maxShownBodyBytes = 4 << 10

	firstPageOnly = "only the first page was read, so the state was not tried: a run reads every page and judges the joined list"
	deadEnd       = "the page's items would go out, but the poll would fail, as nothing leads to the next page"
)

// Report is what a spec's rules make of the response to its first request. Its JSON is a public format.
type Report struct {
	Version    int         `json:"version"`
	Kind       spec.Kind   `json:"kind"`
	Submit     *Submit     `json:"submit,omitempty"`
	Request    string      `json:"request,omitempty"` // its host and path
	Check      bool        `json:"check,omitempty"`   // the request went to a port, a file or a named check, and not over HTTP
	Method     string      `json:"method,omitempty"`  // left out for GET
	Body       string      `json:"body,omitempty"`    // the one that was sent
	HTTPStatus int         `json:"http_status,omitempty"`
	Answer     string      `json:"answer,omitempty"`  // what a port, a file or a named check said
	Verdict    spec.Action `json:"verdict,omitempty"` // read, retry, fatal or restart; none if there was no request
	// Readable is true if the rules gave a known state or a page; in a group, for every member.
	Readable     bool              `json:"readable"`
	Reason       spec.Reason       `json:"reason,omitempty"` // the reason that a run would end with
	Why          string            `json:"why,omitempty"`
	Pacing       *Pacing           `json:"pacing,omitempty"`
	ETag         string            `json:"etag,omitempty"`
	LastModified string            `json:"last_modified,omitempty"`
	Wait         *Job              `json:"wait,omitempty"`
	Watch        *Page             `json:"watch,omitempty"`
	Warnings     []string          `json:"warnings"`
	Polls        []Poll            `json:"polls,omitempty"` // of a Trace
	Members      map[string]Report `json:"members,omitempty"`

	// Spec and YAML are the suggestion for a URL, and Presets those for its host.
	Spec    json.RawMessage `json:"spec,omitempty"`
	YAML    string          `json:"yaml,omitempty"`
	Presets []string        `json:"presets,omitempty"`
}

// Pacing is a pause that the server asked for.
type Pacing struct {
	Pause  spec.Duration `json:"pause"`
	Source string        `json:"source"`
}

// Job is what a wait saw.
type Job struct {
	Class    spec.Class      `json:"class,omitempty"`
	State    string          `json:"state,omitempty"`
	Progress json.RawMessage `json:"progress,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	Output   json.RawMessage `json:"output,omitempty"`
	// Result is the host and path that a run would fetch next. Its query is left out, as it is often signed.
	Result string `json:"result,omitempty"`
	// NextPage is set if only the first of several pages was read. Then nothing else is.
	NextPage string `json:"next_page,omitempty"`
}

// Page is what a watch saw.
type Page struct {
	Count    int       `json:"count"` // before select and dedup
	First    []Sample  `json:"first"`
	Oldest   time.Time `json:"oldest,omitzero"`
	Newest   time.Time `json:"newest,omitzero"`
	NextPage string    `json:"next_page,omitempty"`
	Resume   string    `json:"resume,omitempty"`
	// Expand is the URL that the first item would be fetched from.
	Expand string `json:"expand,omitempty"`
}

// Sample is what the key and updated expressions give for an item.
type Sample struct {
	Key     string `json:"key,omitempty"`
	Updated string `json:"updated,omitempty"`
}

// Read applies a spec's rules to the result of its first request.
func Read(s spec.Spec, result Result, now time.Time) Report {
	validators := result.Response.Validators
	r := Report{
		Version: 1, Kind: s.Kind(), HTTPStatus: result.Response.HTTPStatus(), Answer: result.Response.Answer,
		ETag: validators.ETag, LastModified: validators.LastModified, Warnings: []string{},
	}
	poller := begin(s, now)
	if result.Failure != nil {
		reply := poller.ReadError(result.Failure)
		if reply.Reading != nil && reply.Reading.Gone {
			r.judge(meter.Attempt{Result: meter.Answered})
			r.readWait(s.(spec.Wait).WithDefaults(), reply.Reading)
			return r
		}
		failure := response.Failure(result.Failure)
		failure.Evidence = reply.Evidence
		r.judge(failure)
		r.notePause(failure.Pause, failure.PauseBy)
		if reply.Result == meter.Answered {
			r.Warnings = append(r.Warnings, "a health check counts this failure as pending")
		}
		return r
	}
	pause, reply := response.Pause(result.Response, now), poller.Read(result.Response, now)
	r.notePause(pause.For, pause.Source)
	switch r.judge(reply.Attempt); {
	case reply.Reading != nil:
		r.readWait(s.(spec.Wait).WithDefaults(), reply.Reading)
	case reply.Page != nil:
		r.readWatch(s.(spec.Watch).WithDefaults(), reply.Page, result.Response)
	}
	return r
}

// redactLinks hides the secrets in the URLs that a report shows with their query. The rest of a query stays, as it shows the paging.
func (r *Report) redactLinks(hide redact.Redactor) {
	if job := r.Wait; job != nil {
		job.NextPage = hide.Text(job.NextPage)
	}
	if page := r.Watch; page != nil {
		page.NextPage, page.Resume, page.Expand = hide.Text(page.NextPage), hide.Text(page.Resume), hide.Text(page.Expand)
	}
}

func (r *Report) notePause(pause time.Duration, source string) {
	if pause > 0 {
		r.Pacing = &Pacing{Pause: spec.Duration(pause.Round(time.Millisecond)), Source: source}
	}
}

func (r *Report) judge(attempt meter.Attempt) {
	r.Why, r.Reason = attempt.Explained(), attempt.Reason
	switch attempt.Result {
	case meter.Answered:
		r.Verdict = spec.ActionRead
	case meter.Fatal:
		r.Verdict = spec.ActionFatal
	default:
		r.Verdict, r.Reason = spec.ActionRetry, ""
	}
}

func (r *Report) readWait(w spec.Wait, reading *wait.Reading) {
	if reading.Page != nil {
		r.Wait, r.Readable = &Job{NextPage: reading.Page.Next.URL}, true
		r.Warnings = append(r.Warnings, firstPageOnly)
		return
	}
	r.Wait = &Job{Class: reading.Class, State: reading.State, Progress: reading.Progress, Detail: reading.Detail, Output: reading.Output}
	r.Readable, r.Why = reading.Class != spec.ClassUnknown && !reading.NotFound, reading.Why
	if reading.NotFound {
		r.Why = "the job was not found, which is pending for " + w.NotFoundFor.String()
	}
	r.Why = text.Clauses(r.Why, reading.Evidence)
	r.Warnings = append(r.Warnings, reading.Warnings...)
	if reading.OutputFault != "" {
		r.Warnings = append(r.Warnings, reading.OutputFault)
	}
	if reading.Result != "" {
		r.Wait.Result = weburl.Display(reading.Result)
	}
	if reading.ResultFault != "" {
		r.Readable, r.Reason, r.Why = false, spec.ReasonUnknownState, reading.ResultFault
	}
}

func (r *Report) readWatch(w spec.Watch, page *feed.Page, raw source.Response) {
	if page.Restart != "" {
		r.Verdict, r.Why = spec.ActionRestart, "a rule asks for the walk to start again"
		return
	}
	reader := response.NewReader(raw, w.Format).WithSeparator(w.Separator)
	defer reader.Close()
	items := firstItems(w, reader)
	r.Watch = &Page{Count: page.Count, First: samples(w, reader, items), Resume: page.Resume}
	if page.Newest != 0 {
		r.Watch.Oldest, r.Watch.Newest = time.UnixMilli(page.Oldest).UTC(), time.UnixMilli(page.Newest).UTC()
	}
	if page.Next != nil {
		r.Watch.NextPage = page.Next.URL
	}
	r.Warnings = append(r.Warnings, page.Warnings...)
	switch {
	case page.Ending != nil:
		r.Verdict, r.Reason, r.Why = spec.ActionFatal, page.Ending.Reason, page.Ending.Cause
	case page.DeadEnd && w.Once:
		r.Verdict, r.Reason, r.Why = spec.ActionFatal, spec.ReasonPaginationStuck, deadEnd
	case page.DeadEnd:
		r.Verdict, r.Why = spec.ActionRetry, deadEnd
	default:
		r.Readable = true
		if w.Expand.URL != "" && len(items) > 0 {
			r.readExpand(w, items[0], raw.CredentialOrigins)
		}
	}
}

func (r *Report) readExpand(w spec.Watch, item any, origins []string) {
	switch url, err := feed.ExpandURL(&w, item, func(origin string) bool { return slices.Contains(origins, origin) }); {
	case err != nil:
		r.Readable, r.Why = false, err.Error()
	case url == "":
		r.Warnings = append(r.Warnings, "expand.url gave null for the first item, which would be sent as listed")
	default:
		r.Watch.Expand = url
	}
}

// firstItems ignores errors, as samples does: feed.Read has read the same items, and warned of them.
func firstItems(w spec.Watch, reader *response.Reader) []any {
	if w.Items == "" {
		document, _ := reader.Parsed()
		return []any{document}
	}
	items, _ := paging.Items(w.Items, reader)
	return items[:min(len(items), sampledItems)]
}

func samples(w spec.Watch, reader *response.Reader, items []any) []Sample {
	first := []Sample{}
	if w.Items == "" {
		return first
	}
	show := func(source string, item any) string {
		if source == "" {
			return ""
		}
		value, _ := reader.Value(source, item)
		return text.Clip(jq.Text(value), maxSampleBytes)
	}
	for _, item := range items {
		first = append(first, Sample{Key: show(w.Key, item), Updated: show(w.Updated, item)})
	}
	return first
}
