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

// compileChecked compiles a query with the checked builtins in place of the plain ones.
func compileChecked(query *gojq.Query, known []Variable) (*gojq.Code, error) {
	prelude, err := gojq.Parse(checkedBuiltins)
	if err != nil {
		return nil, err
	}
	replaceProducts(reflect.ValueOf(query))
	query.FuncDefs = append(prelude.FuncDefs, query.FuncDefs...)
	return gojq.Compile(query,
		gojq.WithVariables(namesOf(known)),
		gojq.WithFunction("_sized", 0, 0, sized),
		gojq.WithFunction("_repeatable", 2, 2, repeatable))
}

// replaceProducts turns * and *= into calls, since an operator cannot be redefined.
func replaceProducts(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			replaceProducts(node.Index(i))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			replaceProducts(node.Field(i))
		}
	case reflect.Pointer:
		if node.IsNil() {
			return
		}
		replaceProducts(node.Elem())
		if q, ok := node.Interface().(*gojq.Query); ok && (q.Op == gojq.OpMul || q.Op == gojq.OpUpdateMul) {
			call := &gojq.Func{Name: "_times", Args: []*gojq.Query{q.Left, q.Right}}
			if q.Op == gojq.OpUpdateMul {
				call.Name = "_update_times"
			}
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
