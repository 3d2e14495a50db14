package jq

import (
	"encoding/json"
	"fmt"
	"math/big"
)

const (
	maxValueBytes   = 128 << 20
	maxResultsBytes = 256 << 20 // This bounds all the results of one scope together.
	// An expression may wrap a body that is itself as deep as allowed.
	maxValueNesting = 2 * MaxNesting
	bytesPerValue   = 16
)

var (
	errValueSize    = fmt.Errorf("an expression built a value that is %w of %d MiB; keep less in it", ErrLimit, maxValueBytes>>20)
	errValueNesting = fmt.Errorf("an expression built a value nested %w of %d deep; build a flatter one", ErrLimit, maxValueNesting)
	errResultsSize  = fmt.Errorf("the results of the expressions on one response are %w of %d MiB; keep less in them", ErrLimit, maxResultsBytes>>20)
)

// sizeOf estimates a value's size, and fails as soon as that is past a limit. A shared part counts each
// time that it occurs, because encoding would repeat it.
func sizeOf(value any) (int, error) {
	var size sizer
	err := size.add(value, 0)
	return int(size), err
}

type sizer int

func (s *sizer) add(value any, depth int) error {
	if depth > maxValueNesting {
		return errValueNesting
	}
	*s += bytesPerValue
	switch value := value.(type) {
	case string:
		*s += sizer(len(value))
	case json.Number:
		*s += sizer(len(value))
	case *big.Int:
		*s += sizer(value.BitLen() / 3)
	case []any:
		for _, element := range value {
			if err := s.add(element, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, field := range value {
			*s += sizer(len(name))
			if err := s.add(field, depth+1); err != nil {
				return err
			}
		}
	}
	if *s > maxValueBytes {
		return errValueSize
	}
	return nil
}
