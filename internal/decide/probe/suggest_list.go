package probe

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	listNames    = "items data results records entries events value values edges nodes hits rows elements objects list"
	sideLists    = "errors warnings links included includes meta facets"
	itemWrappers = "node attributes fields properties metadata source data"
	keyNames     = "id uuid guid uid sha eventid messageid"
	// Several items may share one of these fields, so it is used as the key only if it differs throughout the page.
	weakKeyNames = "key number slug url href name"
	updatedNames = "updatedat updated updatetime updatedon modifiedat modified modifiedtime lastmodified lastmodifieddatetime lastupdated datemodified lasteditedtime mtime"
	createdNames = "createdat created createtime createdon timestamp publishedat published datepublished time date"
)

// findList prefers a list with a usual name. Failing that, it takes the longest list of objects, unless the body is itself a record.
func (s *suggester) findList() (best field, found bool) {
	if _, isList := s.fields[0].value.([]any); isList {
		return s.fields[0], true
	}
	isList := func(f field) bool {
		_, ok := f.value.([]any)
		return ok && !slices.ContainsFunc(f.path, func(name string) bool { return among(name, sideLists) })
	}
	_, isRecord := named(s.fields, keyNames, func(f field) bool { return len(f.path) == 1 })
	for _, f := range s.fields {
		if isList(f) && among(f.name(), listNames) && (!isRecord || len(f.path) == 1) {
			return f, true
		}
	}
	longest := -1
	for _, f := range s.fields {
		if items, _ := f.value.([]any); !isRecord && isList(f) && len(items) > longest && !slices.ContainsFunc(items, jq.IsScalar) {
			best, found, longest = f, true, len(items)
		}
	}
	return best, found
}

func (s *suggester) listWatch(list field) {
	items, _ := list.value.([]any)
	s.begin(spec.KindWatch, "Sends the items of a list. Add start: now to skip those already there.")
	s.set("items", list.expression())
	key, guessed := s.chooseKey(items)
	s.set("key", key)
	switch coarse := s.chooseTime(items); {
	case coarse:
		s.note("Times in whole seconds cannot tell two edits in one second apart, so any", "change to an item sends it again.")
		s.set("version", ".")
	case guessed:
		s.note("The key is a guess, so any change to an item sends it again.")
		s.set("version", ".")
	}
	if s.request.Check == "" {
		s.choosePaging(list, key)
	}
	s.pollEveryMinute()
}

// commonField finds a field with one of the names whose value fits in every item.
func commonField(items []any, names string, fits func(value any) bool) (field, bool) {
	if len(items) == 0 {
		return field{}, false
	}
	return named(fieldsOf(items[0]), names, func(f field) bool {
		return f.within(itemWrappers) && !slices.ContainsFunc(items, func(item any) bool { return !fits(f.in(item)) })
	})
}

// chooseKey returns an expression for the key. guessed is true if the field does not have one of the usual names for an ID.
func (s *suggester) chooseKey(items []any) (key string, guessed bool) {
	if len(items) == 0 {
		s.note("The list is empty, so this key is a guess.")
		return ".id", false
	}
	if id, found := uniqueField(items, strings.Fields(keyNames)); found {
		return id.expression(), false
	}
	var names []string
	for _, f := range fieldsOf(items[0]) {
		if strings.HasSuffix(plain(f.name()), "id") {
			names = append(names, plain(f.name()))
		}
	}
	other, hasOther := uniqueField(items, append(names, strings.Fields(weakKeyNames)...))
	id, hasID := commonField(items, keyNames, jq.IsScalar)
	switch {
	case hasID && hasOther:
		s.note("Different items share an ID, so the key is a guess at another field.")
		return other.expression(), true
	case hasOther && len(items) > 1:
		return other.expression(), true
	case hasID:
		s.note("Different items share this key, and no field tells them apart. Unless they", "are versions of one item, join several fields, as in [.id, .type].")
		return id.expression(), false
	}
	s.note("No ID was found: an item is its own key, so an edit reads as a new item.")
	return ".", false
}

// uniqueField finds the field with the earliest of the names that tells the items apart.
func uniqueField(items []any, names []string) (field, bool) {
	for _, name := range names {
		if key, found := commonField(items, name, jq.IsScalar); found && isUnique(key, items) {
			return key, true
		}
	}
	return field{}, false
}

// isUnique reports whether key tells the items apart. An identical item that is listed twice does not count against it.
func isUnique(key field, items []any) bool {
	seen := map[string]any{}
	for _, item := range items {
		value := jq.Text(key.in(item))
		if earlier, twice := seen[value]; twice && !reflect.DeepEqual(earlier, item) {
			return false
		}
		seen[value] = item
	}
	return true
}

// chooseTime reports whether it chose a time that is in whole seconds, or coarser, throughout the page.
func (s *suggester) chooseTime(items []any) (coarse bool) {
	isTime := func(value any) bool {
		at, ok := timetext.ParseItem(jq.Text(value), "", time.UTC)
		return ok && at.Year() > 1980 // a small number is a count or a duration
	}
	chosen, found := commonField(items, updatedNames, isTime)
	if found && s.request.Check != "" {
		s.note("When an item last changed.")
	} else if found {
		s.note("When an item last changed. If the API can filter by it, add", "since: {param: NAME}.")
	} else if chosen, found = commonField(items, createdNames, isTime); found {
		s.note("No time of last change was found; this looks like when an item was made.")
	} else {
		return false
	}
	s.set("updated", chosen.expression())
	return !slices.ContainsFunc(items, func(item any) bool {
		at, _ := timetext.ParseItem(jq.Text(chosen.in(item)), "", time.UTC)
		return at.Nanosecond() != 0
	})
}
