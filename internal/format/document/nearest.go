package document

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// DidYouMean returns the end of a message that offers the Nearest name, or "" if there is none.
func DidYouMean(name string, names []string) string {
	if nearest := Nearest(name, names); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Nearest returns the one of names that name is most likely a slip for, or "" if none is close.
func Nearest(name string, names []string) string {
	name = strings.ToLower(text.Clip(name, 100))
	best, least := "", 0
	for _, candidate := range slices.Sorted(slices.Values(names)) {
		if distance, near := slip(name, strings.ToLower(candidate)); near && (best == "" || distance < least) {
			best, least = candidate, distance
		}
	}
	return best
}

// slip ranks how far what was typed is from a name, and says whether it is near enough to have been meant as that name.
// It is near with two letters swapped, which ranks first, with a typo for about every four letters, or if it starts the name.
func slip(typed, name string) (distance int, near bool) {
	const shortestStart = 3
	letters, edits := []rune(typed), levenshtein.ComputeDistance(typed, name)
	switch {
	case edits == 0:
		return 0, true
	case numbered(typed) && numbered(name) && withoutDigits(typed) == withoutDigits(name): // tenant302 is not tenant301
		return 0, false
	case edits == 2 && slices.Equal(slices.Sorted(slices.Values(letters)), slices.Sorted(slices.Values([]rune(name)))):
		return 1, true
	}
	typo := edits < len(letters) && edits <= max(1, (len(letters)+1)/4)
	return 2 * edits, typo || len(letters) >= shortestStart && strings.HasPrefix(name, typed)
}

func numbered(name string) bool { return strings.ContainsFunc(name, unicode.IsDigit) }

func withoutDigits(name string) string {
	return string(slices.DeleteFunc([]rune(name), unicode.IsDigit))
}
