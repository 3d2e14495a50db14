package jq

import (
	"reflect"

	"github.com/itchyny/gojq"
)

const showingMissing = `
def _blank: if . == "" then null end;
def _shown(other): if . == null and (other | type) == "string" then "null" end;
def _plus(l; r): r as $r | l as $l | ($l | _shown($r)) + ($r | _blank | _shown($l));
def _plain_join($s): join($s); def join($s): map(_shown($s)) | _plain_join($s);
walk(_blank) | `

// ShowMissing returns a variant of an expression that builds text. It writes "null" wherever the text is built from a field
// that is missing or empty. In plain jq only interpolation does that, and only for a missing one: "/jobs/" + .id is just "/jobs/".
func ShowMissing(source string) string {
	query, err := gojq.Parse(source)
	if err != nil {
		return source
	}
	replaceOperators(reflect.ValueOf(query), map[gojq.Operator]string{gojq.OpAdd: "_plus"})
	return showingMissing + "(" + query.String() + ")"
}
