package probe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	maxDepth     = 4
	maxNameBytes = 200
)

// field is a value in a body, and the names that lead to it.
type field struct {
	path  []string
	value any
	root  []string // in XML, the root element, which comes before path
}

// fieldsOf lists a value and the fields of the objects in it, shallowest first. It does not look inside arrays.
func fieldsOf(root any) []field {
	fields := []field{{value: root}}
	for i := 0; i < len(fields) && len(fields[i].path) < maxDepth; i++ {
		object, _ := fields[i].value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if len(name) <= maxNameBytes {
				fields = append(fields, field{path: append(slices.Clip(fields[i].path), name), value: object[name]})
			}
		}
	}
	return fields
}

// plain reduces the spellings of a word to one: nextCursor, next_cursor and Next-Cursor are the same.
func plain(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
}

// among reports whether word, reduced by plain, is in a space-separated list.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), plain(word)) }

func (f field) name() string {
	if len(f.path) == 0 {
		return ""
	}
	return f.path[len(f.path)-1]
}

func (f field) parents() []string { return f.path[:max(len(f.path)-1, 0)] }

// within reports whether only the listed names lie between the root and the field.
func (f field) within(wrappers string) bool {
	return !slices.ContainsFunc(f.parents(), func(name string) bool { return !among(name, wrappers) })
}

// in returns the value at the field's path in another root.
func (f field) in(root any) any {
	for _, name := range f.path {
		object, _ := root.(map[string]any)
		root = object[name]
	}
	return root
}

// named returns a field that fits and has one of the space-separated names. Earlier names are preferred.
func named(fields []field, names string, fits func(field) bool) (field, bool) {
	for name := range strings.FieldsSeq(names) {
		for _, f := range fields {
			if plain(f.name()) == name && fits(f) {
				return f, true
			}
		}
	}
	return field{}, false
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// expression returns the field's path in jq, in printable ASCII.
func (f field) expression() string {
	var path string
	for _, name := range slices.Concat(f.root, f.path) {
		if identifier.MatchString(name) {
			path += "." + name
		} else {
			path += "[" + jqString(name) + "]"
		}
	}
	return "." + strings.TrimPrefix(path, ".")
}

func jqString(s string) string {
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < ' ' || unit > '~' || unit == '"' || unit == '\\' {
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		} else {
			quoted = append(quoted, byte(unit))
		}
	}
	return string(quoted) + `"`
}
