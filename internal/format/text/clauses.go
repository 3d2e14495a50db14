package text

import (
	"slices"
	"strings"
)

// Clauses joins the parts of a message that are not empty, with semicolons.
func Clauses(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "; ")
}
