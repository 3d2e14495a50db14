// Package jq evaluates a spec's expressions on a response. Numbers keep their digits.
package jq

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/itchyny/gojq"

	"github.com/pollkeeper/pollkeeper/internal/text"
)

// TimeLimit bounds all the expressions on one response together.
const TimeLimit = 5 * time.Second

var (
	// ErrLimit marks a body or an expression that is past a limit, which trying again will not mend.
	ErrLimit = errors.New("over the limit")
	// ErrSeveral marks an expression that gave more than one result.
	ErrSeveral = errors.New("gave several results; collect them with [...] or pick one with first(...)")
)

// Compiled code is immutable, so one cache serves every poll in the process.
var compiled, _ = lru.New[string, program](4096)

type program struct {
	code   *gojq.Code
	fields []string // of a plain path such as .a.b, which most expressions are
}

var plainPath = regexp.MustCompile(`^(\.[A-Za-z_]\w*)+$`)

// lookUp follows a plain path without starting the interpreter. Anything odd is left to that.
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

// Check reports why source is not a valid expression.
func Check(source string) error {
	_, err := compile(source)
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
	if p.code, err = gojq.Compile(query, gojq.WithVariables([]string{"$status", "$headers", "$next"})); err != nil {
		return p, err
	}
	if plainPath.MatchString(source) {
		p.fields = strings.Split(source[1:], ".")
	}
	compiled.Add(source, p)
	return p, nil
}

// Scope holds one response's variables and its time limit. It serves one goroutine.
type Scope struct {
	status  int
	headers map[string]string
	next    string

	ctx       context.Context
	stop      context.CancelFunc
	variables []any
	exceeded  error
}

// NewScope starts the evaluation of one response. Close it afterwards.
func NewScope(status int, headers map[string]string, next string) *Scope {
	return &Scope{status: status, headers: headers, next: next}
}

// Close frees the scope's timer.
func (s *Scope) Close() {
	if s.stop != nil {
		s.stop()
	}
}

// Exceeded returns the error of an expression that ran into a limit, if one did.
func (s *Scope) Exceeded() error { return s.exceeded }

func (s *Scope) start() {
	s.ctx, s.stop = context.WithTimeoutCause(context.Background(), TimeLimit,
		fmt.Errorf("expressions ran for %s on one response, which is %w; simplify them", TimeLimit, ErrLimit))
	headers := make(map[string]any, len(s.headers))
	for name, value := range s.headers {
		headers[name] = value
	}
	s.variables = []any{s.status, headers, nil}
	if s.next != "" {
		s.variables[2] = s.next
	}
}

// Value returns the one result of an expression; no result is null.
func (s *Scope) Value(source string, input any) (any, error) {
	value, _, err := s.Optional(source, input)
	return value, err
}

// Optional is Value, but tells no result from a null one.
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
	if s.ctx == nil {
		s.start()
	}
	for results := program.code.RunWithContext(s.ctx, input, s.variables...); ; found = true {
		result, more := results.Next()
		failure, failed := result.(error)
		switch {
		case !more:
			return value, found, nil
		case failed && s.ctx.Err() != nil:
			s.exceeded = context.Cause(s.ctx)
			return nil, false, s.exceeded
		case failed:
			return nil, false, errors.New(text.Clip(failure.Error(), 200))
		case found:
			return nil, false, ErrSeveral
		}
		value = result
	}
}

// Text returns the result of an expression as text; null is "".
func (s *Scope) Text(source string, input any) (string, error) {
	value, err := s.Value(source, input)
	return Text(value), err
}
