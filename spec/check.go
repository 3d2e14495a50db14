package spec

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

const (
	minEvery = Duration(100 * time.Millisecond)
	// These fields go into Temporal's workflow IDs and memos, whose sizes it limits.
	maxIDBytes          = 255
	maxDescriptionBytes = 1000
	maxLabelBytes       = 2000
)

// require returns an error for the field at path unless ok is true. Checks are chained with cmp.Or, which returns the first error.
func require(ok bool, path, format string, args ...any) error {
	if ok {
		return nil
	}
	return document.Errorf(path, format, args...)
}

func notNegative[N Duration | int | float64](path string, n N) error {
	return require(n >= 0, path, "must not be negative, but is %v", n)
}

// expression checks an expression on a response.
func expression(path, source string, more ...jq.Variable) error {
	return expressionWith(path, source, append(jq.OfResponse(), more...)...)
}

func expressionWith(path, source string, variables ...jq.Variable) error {
	if source == "" {
		return nil
	}
	err := jq.Check(source, variables...)
	if err != nil && !strings.ContainsAny(source, ". $(") {
		return document.Errorf(path, "is not valid jq (%v); did you mean .%s?", err, source)
	}
	return require(err == nil, path, "is not valid jq: %v, in `%s`", err, text.Clip(text.Line(source), 200))
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K {
	return slices.Sorted(maps.Keys(m))
}

func (m Meta) checkMeta() error {
	labelBytes := 0
	for _, name := range sortedKeys(m.Labels) {
		if name == "" || strings.Contains(name, "=") {
			return document.Errorf("labels", "the name %q must not be empty or contain =", name)
		}
		labelBytes += len(name) + len(m.Labels[name])
	}
	return cmp.Or(
		require(len(m.ID) <= maxIDBytes && m.ID == text.Line(m.ID), "id", "must be one line of at most %d bytes", maxIDBytes),
		require(len(m.Description) <= maxDescriptionBytes, "description", "is over the limit of %d bytes", maxDescriptionBytes),
		require(labelBytes <= maxLabelBytes, "labels", "are over the limit of %d bytes in all", maxLabelBytes),
	)
}

// checkURL leaves the URL out of its errors, because it may contain a secret.
func checkURL(path, raw string) error {
	if raw == "" {
		return document.Errorf(path, "is required")
	}
	parsed, err := url.Parse(raw)
	if _, badOrigin := weburl.Origin(raw); err != nil || badOrigin != nil {
		return document.Errorf(path, "must be a whole http:// or https:// URL")
	}
	return cmp.Or(
		require(parsed.User == nil, path, "must not contain a user or password, as a spec is stored in history; name a credential instead"),
		require(!strings.Contains(parsed.RawQuery, " "), path, "has a space in its query; write it as %%20"),
	)
}

// checkEndpoint expects defaults to be filled. Its expressions may use the given variables besides their own.
func (e Endpoint) checkEndpoint(kind Kind, more ...jq.Variable) error {
	return cmp.Or(
		e.checkAddress(kind),
		e.checkRequest(more),
		e.checkFile(),
		checkHeaders("headers", e.Headers),
		e.Poll.check(),
		e.Retry.check(),
		checkStatuses(e.Statuses, kind),
		expression("classify", e.Classify, more...),
		notNegative("cost", e.Cost),
		notNegative("budget.time", e.Budget.Time),
		notNegative("budget.polls", e.Budget.Polls),
		notNegative("budget.requests", e.Budget.Requests),
		notNegative("budget.cost", e.Budget.Cost),
		require(e.Budget.Cost == 0 || e.Cost > 0, "budget.cost", "needs cost, which is what one request costs"),
	)
}

func (e Endpoint) checkFile() error {
	oneCharacter := len([]rune(e.Separator)) <= 1 && !strings.ContainsAny(e.Separator, "\"\r\n\x00\ufffd")
	return cmp.Or(
		require(e.Separator == "" || e.Format == FormatCSV, "separator", "goes with format: csv"),
		require(oneCharacter, "separator", `must be one character other than a quote or a line break, such as ";" or "\t"`),
		document.OneOf("compression", e.Compression, CompressionGzip),
	)
}

func (e Endpoint) checkRequest(more []jq.Variable) error {
	post := e.Method == MethodPost
	return cmp.Or(
		require(post || e.Method == MethodGet, "method", "must be GET or POST, because a poll only reads, but is %q", text.Clip(string(e.Method), 20)),
		require(!post || e.ReadOnly, "method", "POST needs read_only: true, by which you vouch that sending the request again and again changes nothing"),
		require(post || !e.ReadOnly, "read_only", "goes with method: POST"),
		require(post || e.Body == "", "body", "needs method: POST and read_only: true"),
		expressionWith("body", e.Body, append(more, jq.Page, jq.Since, jq.Until)...),
	)
}

func checkHeaders(field string, headers map[string]string) error {
	seen := map[string]bool{}
	for _, name := range sortedKeys(headers) {
		path, lower := document.Join(field, name), strings.ToLower(name)
		secret := lower == "authorization" || lower == "proxy-authorization" || lower == "cookie"
		if err := cmp.Or(
			require(!secret, path, "would store a secret in history; name a credential instead"),
			require(httpguts.ValidHeaderFieldName(name), path, "is not a valid header name"),
			require(httpguts.ValidHeaderFieldValue(headers[name]), path, "must be one line of text"),
			require(!seen[lower], path, "is set twice; header names ignore case"),
		); err != nil {
			return err
		}
		seen[lower] = true
	}
	return nil
}

func checkStatuses(statuses map[int]Action, kind Kind) error {
	for _, status := range sortedKeys(statuses) {
		if err := cmp.Or(
			require(status >= 200 && status <= 599, "statuses", "%d is not an HTTP status from 200 to 599", status),
			require(statuses[status] != "", "statuses", "%d needs one of %v", status, kind.Actions()),
			document.OneOf("statuses", statuses[status], kind.Actions()...),
		); err != nil {
			return err
		}
	}
	return nil
}

func (p Poll) check() error {
	return cmp.Or(
		require(p.Every >= minEvery, "poll.every", "must be at least %s, but is %s", minEvery, p.Every),
		require(p.Growth >= 1, "poll.growth", "must be at least 1, but is %v", p.Growth),
		require(p.Max >= p.Every, "poll.max", "must be at least poll.every, which is %s", p.Every),
		require(*p.Jitter >= 0 && *p.Jitter <= 1, "poll.jitter", "must be a fraction from 0 to 1, but is %v", *p.Jitter),
		notNegative("poll.timeout", p.Timeout),
		notNegative("poll.refresh", p.Refresh),
	)
}

func (r Retry) check() error {
	return cmp.Or(
		notNegative("retry.attempts", r.Attempts),
		notNegative("retry.initial", r.Initial),
		notNegative("retry.max", r.Max),
		require(r.Jitter > 0 && r.Jitter <= 1, "retry.jitter", "must be a fraction above 0 and at most 1, but is %v", r.Jitter),
		notNegative("retry.give_up_after", r.GiveUpAfter),
		notNegative("retry.denied_for", *r.DeniedFor),
	)
}
