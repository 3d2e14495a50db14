package jq

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// Variable is a name that an expression may use. Which ones have a value depends on the field that the expression is in.
type Variable string

// The variables.
const (
	Status  Variable = "$status"
	Headers Variable = "$headers"
	Next    Variable = "$next"
	Page    Variable = "$page"
	Since   Variable = "$since"
	Until   Variable = "$until"
	Listed  Variable = "$listed"
	Job     Variable = "$job"
)

// variables is in the order of Scope.variables.
var variables = []Variable{Status, Headers, Next, Page, Since, Until, Listed, Job}

// OfResponse returns the variables that every expression on a response has.
func OfResponse() []Variable { return []Variable{Status, Headers, Next} }

// Uses reports whether an expression needs a variable. Text in a string, such as a GraphQL query's own $page, does not count.
func Uses(source string, v Variable) bool {
	if !strings.Contains(source, string(v)) {
		return false
	}
	p, _ := compile(source) // One that is not valid uses none.
	return slices.Contains(p.uses, v)
}

// usedBy returns the variables without which a valid expression does not compile.
func usedBy(source string) (used []Variable) {
	for i, v := range variables {
		if !strings.Contains(source, string(v)) {
			continue
		}
		query, _ := gojq.Parse(source) // Compiling changes a query, so each try needs its own.
		if _, err := compileChecked(query, slices.Delete(slices.Clone(variables), i, i+1)); err != nil {
			used = append(used, v)
		}
	}
	return used
}

// Set gives a variable its value for the scope's later expressions. Otherwise it is null.
func (s *Scope) Set(v Variable, value any) {
	if s.variables == nil {
		s.initVariables()
	}
	s.variables[slices.Index(variables, v)] = value
}

// SetJSON is Set for a value that was stored as JSON. An empty one leaves the variable null.
func (s *Scope) SetJSON(v Variable, encoded string) {
	if encoded != "" {
		value, _ := Decode([]byte(encoded)) // Encode wrote it.
		s.Set(v, value)
	}
}

func namesOf(known []Variable) (names []string) {
	for _, v := range known {
		names = append(names, string(v))
	}
	return names
}
