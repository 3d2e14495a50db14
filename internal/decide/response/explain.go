package response

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// These keep a message within the 300 bytes that history stores of it.
const maxQuotedBytes, maxKeysShown, maxKeyBytes = 60, 6, 18

// Quote returns an expression as a message shows it.
func Quote(expression string) string { return text.Code(text.Clip(expression, maxQuotedBytes)) }

// Failed returns the error for the expression of a spec's field that could not be evaluated.
func Failed(field, expression string, err error) error {
	return fmt.Errorf("%s failed in %s: %w", field, Quote(expression), err)
}

// Shape describes a JSON value by its type and keys. It shows no values, which may be secret.
func Shape(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "a string"
	case []any:
		return "an array"
	case map[string]any:
		if len(value) == 0 {
			return "an empty object"
		}
		var keys []string
		for _, key := range slices.Sorted(maps.Keys(value))[:min(len(value), maxKeysShown)] {
			keys = append(keys, `"`+text.Clip(key, maxKeyBytes)+`"`)
		}
		if more := len(value) - len(keys); more > 0 {
			keys = append(keys, fmt.Sprintf("and %d more", more))
		}
		return "an object with the keys " + strings.Join(keys, ", ")
	}
	return "a number"
}
