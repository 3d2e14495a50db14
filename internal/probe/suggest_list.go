package probe

import (
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/jq"
	"github.com/pollkeeper/pollkeeper/internal/timetext"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	listNames    = "items data results records entries events value values edges nodes hits rows elements objects list"
	sideLists    = "errors warnings links included includes meta facets"
	itemWrappers = "node attributes fields properties metadata source data"
	keyNames     = "id uuid guid uid sha eventid messageid"
	// These may be shared between items, so they count only if they differ throughout the page.
	weakKeyNames = "key number slug url href name"
	updatedNames = "updatedat updated updatetime updatedon modifiedat modified modifiedtime lastmodified lastmodifieddatetime lastupdated datemodified lasteditedtime mtime"
	createdNames = "createdat created createtime createdon timestamp publishedat published datepublished time date"
)

// findList takes a list with a usual name, or else the longest list of objects in a body that is not itself a record.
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
	key := s.chooseKey(items)
	s.set("key", key)
	s.chooseTime(items)
	s.choosePaging(list, key)
	s.pace()
}

// commonField finds a field that fits in every item.
func commonField(items []any, names string, fits func(value any) bool) (field, bool) {
	if len(items) == 0 {
		return field{}, false
	}
	return named(fieldsOf(items[0]), names, func(f field) bool {
		return f.within(itemWrappers) && !slices.ContainsFunc(items, func(item any) bool { return !fits(f.in(item)) })
	})
}

func (s *suggester) chooseKey(items []any) string {
	if len(items) == 0 {
		s.note("The list is empty, so this key is a guess.")
		return ".id"
	}
	if key, found := commonField(items, keyNames, jq.IsScalar); found {
		return key.expression()
	}
	var names []string
	for _, f := range fieldsOf(items[0]) {
		if strings.HasSuffix(plain(f.name()), "id") {
			names = append(names, plain(f.name()))
		}
	}
	for _, name := range append(names, strings.Fields(weakKeyNames)...) {
		if key, found := commonField(items, name, jq.IsScalar); found && len(items) > 1 && isUnique(key, items) {
			s.note("The key below is a guess, so any change to an item sends it again.")
			s.set("version", ".")
			return key.expression()
		}
	}
	s.note("No ID was found: an item is its own key, so an edit reads as a new item.")
	return "."
}

func isUnique(key field, items []any) bool {
	seen := map[string]bool{}
	for _, item := range items {
		seen[jq.Text(key.in(item))] = true
	}
	return len(seen) == len(items)
}

func (s *suggester) chooseTime(items []any) {
	isTime := func(value any) bool {
		at, ok := timetext.Parse(jq.Text(value), time.UTC)
		return ok && at.Year() > 1980 // a small number is a count or a duration
	}
	if updated, found := commonField(items, updatedNames, isTime); found {
		s.note("An item is sent again when this changes. If the API can filter by it,", "add since: {param: NAME}.")
		s.set("updated", updated.expression())
	} else if created, found := commonField(items, createdNames, isTime); found {
		s.note("No time of last change was found; this looks like when an item was made.")
		s.set("updated", created.expression())
	}
}
