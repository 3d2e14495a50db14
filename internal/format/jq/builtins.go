package jq

import (
	"reflect"
	"strconv"

	"github.com/itchyny/gojq"
)

// The guard cannot stop a single step, so the builtins that most easily build a huge value check
// their input first. String interpolation and the @ formats call these too.
const checkedBuiltins = `
def _plain_tojson: tojson;     def tojson: _sized | _plain_tojson;
def _plain_tostring: tostring; def tostring: _sized | _plain_tostring;
def _plain_flatten: flatten;   def flatten: _sized | _plain_flatten;
def _times(l; r): r as $r | l as $l | _repeatable($l; $r) | $l * $r;
def _update_times(l; r): r as $r | l |= _times(.; $r);
.`

var checkedOperators = map[gojq.Operator]string{gojq.OpMul: "_times", gojq.OpUpdateMul: "_update_times"}

// compileChecked compiles a query with the checked builtins in place of the plain ones.
func compileChecked(query *gojq.Query, known []Variable) (*gojq.Code, error) {
	prelude, err := gojq.Parse(checkedBuiltins)
	if err != nil {
		return nil, err
	}
	replaceOperators(reflect.ValueOf(query), checkedOperators)
	query.FuncDefs = append(prelude.FuncDefs, query.FuncDefs...)
	return gojq.Compile(query,
		gojq.WithVariables(namesOf(known)),
		gojq.WithFunction("_sized", 0, 0, sized),
		gojq.WithFunction("_repeatable", 2, 2, repeatable))
}

// replaceOperators turns operators into calls of the named functions, since an operator cannot be redefined.
func replaceOperators(node reflect.Value, functions map[gojq.Operator]string) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			replaceOperators(node.Index(i), functions)
		}
	case reflect.Struct:
		for i := range node.NumField() {
			replaceOperators(node.Field(i), functions)
		}
	case reflect.Pointer:
		if node.IsNil() {
			return
		}
		replaceOperators(node.Elem(), functions)
		if q, ok := node.Interface().(*gojq.Query); ok && functions[q.Op] != "" {
			call := &gojq.Func{Name: functions[q.Op], Args: []*gojq.Query{q.Left, q.Right}}
			q.Term, q.Left, q.Op, q.Right = &gojq.Term{Type: gojq.TermTypeFunc, Func: call}, nil, 0, nil
		}
	}
}

func sized(input any, _ []any) any {
	if _, err := sizeOf(input); err != nil {
		return err
	}
	return input
}

// repeatable refuses a string times a number, in either order, if the result would be too large.
func repeatable(input any, factors []any) any {
	for i, factor := range factors {
		if text, ok := factor.(string); ok && IsScalar(factors[1-i]) {
			if times, _ := strconv.ParseFloat(Text(factors[1-i]), 64); times*float64(len(text)) > maxValueBytes {
				return errValueSize
			}
		}
	}
	return input
}
