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

// Decode parses one JSON value.
func Decode(data []byte) (any, error) {
	if tooDeep(data) {
		return nil, fmt.Errorf("JSON nested more than %d deep is %w", MaxNesting, ErrLimit)
	}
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

func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= MaxNesting {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			if depth++; depth > MaxNesting {
				return true
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return false
}

// Encode returns a value as compact JSON with sorted keys, so equal values give equal bytes.
func Encode(value any) []byte {
	data, _ := gojq.Marshal(value) // fails on no value that jq can give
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
