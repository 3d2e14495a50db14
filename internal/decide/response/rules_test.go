package response_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

var now = time.Unix(1_900_000_000, 0)

type headers = map[string]string

func TestRefusal(t *testing.T) {
	spentQuota := headers{"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1900000090"}
	rateLimited := []byte(`{"message": "You have exceeded a secondary rate limit"}`)
	for name, tc := range map[string]struct {
		source.Response
		action spec.Action
		result meter.Result
		reason spec.Reason
		pause  time.Duration
	}{
		"408":                  {Response: source.Response{Status: 408}, result: meter.Failed},
		"425":                  {Response: source.Response{Status: 425}, result: meter.Failed},
		"429":                  {Response: source.Response{Status: 429}, result: meter.Failed},
		"500":                  {Response: source.Response{Status: 500}, result: meter.Failed},
		"a 304 unasked for":    {Response: source.Response{Status: 304}, result: meter.Failed},
		"400":                  {Response: source.Response{Status: 400}, result: meter.Fatal, reason: spec.ReasonHTTPStatus},
		"401":                  {Response: source.Response{Status: 401}, result: meter.Fatal, reason: spec.ReasonUnauthorized},
		"403":                  {Response: source.Response{Status: 403}, result: meter.Fatal, reason: spec.ReasonUnauthorized},
		"404":                  {Response: source.Response{Status: 404}, result: meter.Fatal, reason: spec.ReasonNotFound},
		"401, renewed":         {Response: source.Response{Status: 401, Renewed: true}, result: meter.Stale, reason: spec.ReasonUnauthorized},
		"403 with Retry-After": {Response: source.Response{Status: 403, Headers: headers{"retry-after": "5"}}, result: meter.Failed, pause: 5 * time.Second},
		"403 with no quota":    {Response: source.Response{Status: 403, Headers: spentQuota}, result: meter.Failed, pause: 90 * time.Second},
		"403 naming a limit":   {Response: source.Response{Status: 403, Body: rateLimited}, result: meter.Failed, pause: time.Minute},
		"409 that is to retry": {Response: source.Response{Status: 409}, action: spec.ActionRetry, result: meter.Failed},
		"503 that is fatal":    {Response: source.Response{Status: 503}, action: spec.ActionFatal, result: meter.Fatal, reason: spec.ReasonHTTPStatus},
		"403 with only a poll interval": {Response: source.Response{Status: 403, Headers: headers{"x-poll-interval": "5"}},
			result: meter.Fatal, reason: spec.ReasonUnauthorized, pause: 5 * time.Second},
		"403 naming a limit, with a long poll interval": {Response: source.Response{Status: 403, Headers: headers{"x-poll-interval": "60"}, Body: rateLimited},
			result: meter.Failed, pause: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			got := response.NewReader(tc.Response, spec.FormatJSON).Refusal(response.Rule{Action: tc.action}, now)
			assert.Equal(t, tc.result, got.Result)
			assert.Equal(t, tc.reason, got.Reason)
			assert.Equal(t, tc.pause, response.Pause(tc.Response, now).For)
		})
	}
}

func TestClassifyComesBeforeStatuses(t *testing.T) {
	e := &spec.Endpoint{Classify: ".verdict", Statuses: map[int]spec.Action{409: spec.ActionPending}}
	for body, want := range map[string]struct {
		action spec.Action
		fault  string
	}{
		`{"verdict": "retry"}`:   {spec.ActionRetry, ""},
		`{}`:                     {spec.ActionPending, ""},
		`<html>`:                 {spec.ActionPending, ""},
		`{"verdict": "restart"}`: {spec.ActionPending, `classify gave "restart"`},
		`{"verdict": false}`:     {spec.ActionPending, `classify gave "false"`},
		`[1]`:                    {spec.ActionPending, "classify failed"},
	} {
		r := response.NewReader(source.Response{Status: 409, Body: []byte(body)}, spec.FormatJSON)
		rule := r.Rule(spec.KindWait, e)
		r.Close()
		assert.Equal(t, want.action, rule.Action, body)
		if want.fault == "" {
			assert.NoError(t, rule.Fault, body)
		} else {
			assert.ErrorContains(t, rule.Fault, want.fault, body)
		}
	}
}

func TestNextResolvesAgainstTheResponse(t *testing.T) {
	r := response.NewReader(source.Response{URL: "https://ci.test/v2/runs", Headers: headers{"link": `<runs?page=2>; rel="next"`}}, spec.FormatText)
	defer r.Close()
	next, err := r.Value("$next", nil)
	assert.NoError(t, err)
	assert.Equal(t, "https://ci.test/v2/runs?page=2", next)
}

func TestARefusalByClassifyQuotesTheBodysComplaint(t *testing.T) {
	r := response.NewReader(source.Response{Status: 200, Body: []byte(`{"ok": false, "error": "not_in_channel", "x": "unrelated"}`)}, spec.FormatJSON)
	defer r.Close()
	rule := r.Rule(spec.KindWatch, &spec.Endpoint{Classify: `"fatal"`})
	assert.Equal(t, `HTTP 200, which classify calls fatal (error: "not_in_channel")`, r.Refusal(rule, time.Time{}).Cause)
}
