// Package jq evaluates a spec's expressions on a response. Numbers keep their digits.
package jq

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/itchyny/gojq"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// TimeLimit bounds all the expressions on one response together.
const TimeLimit = 5 * time.Second

var (
	// ErrLimit marks a body or an expression that is past a limit, so that trying again will not help.
	ErrLimit = errors.New("over the limit")
	// ErrSeveral marks an expression that gave more than one result.
	ErrSeveral = errors.New("gave several results; collect them with [...] or pick one with first(...)")
)

// Compiled code is immutable, so one cache serves every poll in the process.
var compiled, _ = lru.New[string, program](4096)

type program struct {
	code   *gojq.Code
	fields []string // Set if the expression is a plain path such as .a.b, as most are.
	uses   []Variable
}

var plainPath = regexp.MustCompile(`^(\.[A-Za-z_]\w*)+$`)

// lookUp follows a plain path without starting the interpreter. It reports false if the interpreter is needed.
func (p program) lookUp(value any) (any, bool) {
	for _, name := range p.fields {
		object, ok := value.(map[string]any)
		if !ok {
			return nil, false
		}
		value = object[name]
	}
	return value, p.fields != nil
}

// Check reports why source is not a valid expression in a field that has these variables.
func Check(source string, known ...Variable) error {
	p, err := compile(source)
	for _, v := range p.uses {
		if !slices.Contains(known, v) {
			return fmt.Errorf("%s has no value in this field", v)
		}
	}
	return err
}

func compile(source string) (program, error) {
	p, ok := compiled.Get(source)
	if ok {
		return p, nil
	}
	query, err := gojq.Parse(source)
	if err != nil {
		return p, err
	}
	if p.code, err = compileChecked(query, variables); err != nil {
		return p, err
	}
	if plainPath.MatchString(source) {
		p.fields = strings.Split(source[1:], ".")
	}
	p.uses = usedBy(source)
	compiled.Add(source, p)
	return p, nil
}

// Scope holds one response's variables and its limits. It is not safe for concurrent use.
type Scope struct {
	status  int
	headers map[string]string
	next    string

	guard       guard
	variables   []any
	resultBytes int
	exceeded    error
}

// NewScope starts the evaluation of one response. Close it afterwards.
func NewScope(status int, headers map[string]string, next string) *Scope {
	return &Scope{status: status, headers: headers, next: next}
}

// Exceeded returns the error of an expression that ran into a limit, if one did.
func (s *Scope) Exceeded() error { return s.exceeded }

func (s *Scope) initVariables() {
	headers := make(map[string]any, len(s.headers))
	for name, value := range s.headers {
		headers[name] = value
	}
	s.variables = make([]any, len(variables))
	s.variables[0], s.variables[1] = s.status, headers
	if s.next != "" {
		s.variables[2] = s.next
	}
}

// Value returns the one result of an expression; no result is null.
func (s *Scope) Value(source string, input any) (any, error) {
	value, _, err := s.Optional(source, input)
	return value, err
}

// Optional is Value, but also reports whether there was a result, which may itself be null.
func (s *Scope) Optional(source string, input any) (value any, found bool, err error) {
	if source == "." {
		return input, true, nil
	}
	program, err := compile(source)
	if err != nil {
		return nil, false, err
	}
	if value, ok := program.lookUp(input); ok {
		return value, true, nil
	}
	if s.variables == nil {
		s.initVariables()
	}
	began := time.Now()
	if s.guard.deadline.IsZero() {
		s.guard.Context, s.guard.deadline = context.Background(), began.Add(TimeLimit)
	}
	value, found, err = s.run(program, input, began)
	if errors.Is(err, errMemory) {
		value, found, err = s.runAgain(program, input, began)
	}
	if err == nil {
		err = s.count(value)
	}
	if errors.Is(err, ErrLimit) {
		s.exceeded = err
	}
	if err != nil {
		return nil, false, err
	}
	return value, found, nil
}

func (s *Scope) run(p program, input any, now time.Time) (value any, found bool, err error) {
	s.guard.begin(now)
	for results := p.code.RunWithContext(&s.guard, input, s.variables...); ; found = true {
		result, more := results.Next()
		failure, failed := result.(error)
		switch {
		case !more:
			return value, found, nil
		case failed && s.guard.err != nil:
			return nil, false, s.guard.err
		case failed:
			return nil, false, errorOf(failure)
		case found:
			return nil, false, ErrSeveral
		}
		value = result
	}
}

// secondRun lets only one expression run again at a time, so that they are not blamed for each other.
var secondRun sync.Mutex

// runAgain gives an expression a second run, as something else may have made the heap grow.
// Neither the first run nor the wait counts towards the time limit.
func (s *Scope) runAgain(p program, input any, firstBegan time.Time) (any, bool, error) {
	secondRun.Lock()
	defer secondRun.Unlock()
	runtime.GC()
	defer runtime.GC()
	now := time.Now()
	s.guard.deadline = s.guard.deadline.Add(now.Sub(firstBegan))
	return s.run(p, input, now)
}

// count adds a result to the scope's total size, so that one too large is refused before anything encodes it.
func (s *Scope) count(result any) error {
	size, err := sizeOf(result)
	if s.resultBytes += size; err == nil && s.resultBytes > maxResultsBytes {
		return errResultsSize
	}
	return err
}

func errorOf(failure error) error {
	if errors.Is(failure, ErrLimit) {
		return failure
	}
	if thrown, ok := errors.AsType[gojq.ValueError](failure); ok { // Its message would encode the whole value.
		if _, err := sizeOf(thrown.Value()); err != nil {
			return err
		}
	}
	return errors.New(text.Clip(failure.Error(), 200))
}
