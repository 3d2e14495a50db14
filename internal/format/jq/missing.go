package jq

import (
	"reflect"
	"strings"

	"github.com/itchyny/gojq"
)

// [Scope.ShowMissing] puts these in the text that it returns.
const (
	// Missing stands for a field that is missing or empty.
	Missing = "\x00"
	// Optional stands for one that the expression reads as FIELD // "".
	Optional = "\x01"
)

// While the expression runs, digits stand in for both, because escaping and changes of case leave digits as they are.
const (
	missingDigits  = "907185273946011"
	optionalDigits = "907185273946022"
)

// showingNull marks a null wherever it is made into text or joined to text.
const showingNull = `
def _missing: "` + missingDigits + `";
def _shown(other): if . == null and (other | type) == "string" then _missing end;
def _plus(l; r): r as $r | l as $l | ($l | _shown($r)) + ($r | _shown($l));
def _bare_join($s): join($s); def join($s): map(_shown($s)) | _bare_join($s);
def _bare_tostring: tostring; def tostring: _shown("") | _bare_tostring;
def _bare_touri: _touri;      def _touri: _shown("") | _bare_touri;
def _or(l; r): l // r;
`

// showingEmpty also marks empty text: in the input, in a header, as the result of last, or as a default.
const showingEmpty = showingNull + `
def _optional: "` + optionalDigits + `";
def _marked: if . == "" then _missing end;
def _or(l; r): if [r?] | . == [""] or . == [_optional] then (l | select(. != _missing)) // _optional else l // r end;
def last: .[-1] | _marked;
($headers | map_values(_marked)) as $headers | walk(_marked) | `

var (
	markedOperators = map[gojq.Operator]string{gojq.OpAdd: "_plus", gojq.OpAlt: "_or"}

	unmarked = strings.NewReplacer(missingDigits, "", optionalDigits, "", "null", "")
	marked   = strings.NewReplacer(missingDigits, Missing, optionalDigits, Optional)
)

// ShowMissing returns the text that an expression has built from an input, with a mark wherever a field was missing or empty.
// The text alone does not show that: "/jobs/" + .id is just "/jobs/".
func (s *Scope) ShowMissing(source string, input any, built string) string {
	query, err := gojq.Parse(source)
	if err != nil {
		return built
	}
	replaceOperators(reflect.ValueOf(query), markedOperators)
	for _, prelude := range []string{showingEmpty, showingNull} {
		// If more than the marks differ, the expression has tested for an empty field itself, and a mark sent it down another branch.
		value, _ := s.Value(prelude+"("+query.String()+")", input)
		if shown, ok := value.(string); ok && unmarked.Replace(shown) == unmarked.Replace(built) {
			return marked.Replace(shown)
		}
	}
	return built
}
