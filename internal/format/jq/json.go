package jq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/itchyny/gojq"
)

// MaxNesting bounds the depth of a body.
const MaxNesting = 500

// These are roughly the bytes that each part of a document takes in memory once it is decoded.
const (
	objectWeight  = 336
	listWeight    = 48
	elementWeight = 48
)

// Decode parses one JSON value.
func Decode(data []byte) (any, error) {
	if _, err := Weigh(data); err != nil {
		return nil, err
	}
	return decode(data)
}

// Decode parses a response's body, after it has reserved the memory for it.
func (s *Scope) Decode(data []byte) (any, error) {
	weight, err := Weigh(data)
	if err == nil {
		err = s.Reserve(weight)
	}
	if err != nil {
		return nil, err
	}
	return decode(data)
}

func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
		return nil, errors.New("the body is empty")
	} else if err != nil {
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the body is not JSON: text follows the first value")
	}
	return value, nil
}

// Weigh estimates the memory that JSON takes once decoded. It refuses JSON that is too large or too deep.
func Weigh(data []byte) (int64, error) {
	weight, depth, inString := 2*int64(len(data)), 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == ',':
			weight += elementWeight
		case c == '[' || c == '{':
			if weight += listWeight; c == '{' {
				weight += objectWeight - listWeight
			}
			if depth++; depth > MaxNesting {
				return 0, fmt.Errorf("JSON nested more than %d deep is %w; ask the API for a flatter form, or use format: text", MaxNesting, ErrLimit)
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return weight, checkWeight(weight)
}

// Encode returns a value as compact JSON with sorted keys, so equal values give equal bytes.
func Encode(value any) []byte {
	data, _ := gojq.Marshal(value) // Every value that jq can give can be encoded.
	return data
}

// Text returns a string as it is, null as "", and any other value as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	return string(Encode(value))
}

// IsScalar reports whether value is a string, number or boolean.
func IsScalar(value any) bool {
	switch value.(type) {
	case nil, []any, map[string]any:
		return false
	}
	return true
}
