package jq_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

func TestExpressions(t *testing.T) {
	t.Setenv("JQ_SECRET", "hidden")
	body, err := jq.Decode([]byte(`{"state": "done", "id": 12345678901234567890123, "price": 1.10, "list": [1, 2], "map": {"b": 1, "a": true}}`))
	require.NoError(t, err)
	for _, tc := range []struct{ source, want, fault string }{
		{source: ".state", want: "done"},
		{source: ".id", want: "12345678901234567890123"},
		{source: ".price", want: "1.10"},
		{source: ".price > 1", want: "true"},
		{source: ".map", want: `{"a":true,"b":1}`},
		{source: ".missing"},
		{source: "empty"},
		{source: "[$status, $headers.etag, $next]", want: `[202,"v1",null]`},
		{source: "[env.JQ_SECRET, $ENV.JQ_SECRET]", want: "[null,null]"},
		{source: ".list[]", fault: "several results"},
		{source: "null, null", fault: "several results"},
		{source: `.state, error("late")`, fault: "late"},
		{source: ".state.x", fault: "expected an object"},
		{source: `error("\u001b[2J")`, fault: "\ufffd[2J"},
	} {
		t.Run(tc.source, func(t *testing.T) {
			scope := jq.NewScope(202, map[string]string{"etag": "v1"}, "")
			defer scope.Close()
			value, err := scope.Value(tc.source, body)
			got := jq.Text(value)
			assert.Equal(t, tc.want, got)
			if tc.fault == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, tc.fault)
			}
			assert.NoError(t, scope.Exceeded())
		})
	}
}

func TestOptionalTellsNothingFromNull(t *testing.T) {
	scope := jq.NewScope(200, nil, "")
	defer scope.Close()
	for source, want := range map[string]bool{"null": true, ".": true, "empty": false} {
		_, found, err := scope.Optional(source, nil)
		require.NoError(t, err)
		assert.Equal(t, want, found, source)
	}
}

func TestCheck(t *testing.T) {
	assert.NoError(t, jq.Check("$next // .next", jq.OfResponse()...))
	assert.ErrorContains(t, jq.Check("$page", jq.OfResponse()...), "$page has no value in this field")
	assert.NoError(t, jq.Check(`"query($page: Int)", (1 as $since | $since)`))
	for _, source := range []string{".a[", "status", "$nope", "input", `import "a" as a; .`, `include "a"; .`} {
		assert.Error(t, jq.Check(source), source)
	}
}

func TestTheTimeLimitCoversAllOfAResponse(t *testing.T) {
	if testing.Short() {
		t.Skip("runs into the time limit")
	}
	scope := jq.NewScope(200, nil, "")
	defer scope.Close()
	for _, source := range []string{"try until(false; .) catch 1", ".a"} {
		_, err := scope.Value(source, nil)
		assert.ErrorIs(t, err, jq.ErrLimit, source)
	}
	assert.ErrorIs(t, scope.Exceeded(), jq.ErrLimit)
}

func TestDecode(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, tc := range map[string]struct{ body, fault string }{
		"500 deep":           {nested(500), ""},
		"wide":               {"[" + strings.Repeat("{},", 600) + "1]", ""},
		"brackets in a text": {`"\"` + strings.Repeat("[", 600) + `"`, ""},
		"501 deep":           {nested(501), "over the limit"},
		"empty":              {" \n", "the body is empty"},
		"HTML":               {"<html>", "not JSON"},
		"cut short":          {`{"state": "done"`, "not JSON"},
		"two values":         {"{}\n{}", "text follows"},
	} {
		if _, err := jq.Decode([]byte(tc.body)); tc.fault == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, tc.fault, name)
		}
	}
}

func TestTheTimeLimitStartsWithTheFirstExpression(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scope := jq.NewScope(200, nil, "")
		defer scope.Close()
		scope.SetJSON(jq.Job, "7")
		time.Sleep(2 * jq.TimeLimit) // on a fake clock: a large body waits for memory, and is decoded
		_, err := scope.Value("$job", nil)
		assert.NoError(t, err)
	})
}
