package paging

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// An offset or a page number grows by less than this from one page to the next. A timestamp or a large ID grows by more.
const maxCountStep = 100_000

var (
	// countValue matches 20 and offset:20, and the pairs and triples of some APIs, such as 20-39 and 100:1:0.
	countValue   = regexp.MustCompile(`^(?:(?:page|offset|skip)[-_:=]?)?(\d{1,9}(?:[-:,]\d{1,9}){0,2})$`)
	countSegment = regexp.MustCompile(`^(?:p|page_?|[a-z]+-)?(\d{1,9})(?:\.[a-z]+)?$`)
	dateValue    = regexp.MustCompile(`^\d{4}-\d\d-`)

	countName = regexp.MustCompile(`(?i)offset|skip|index|^\W*(page|p|pg)\W*$|page\W?_?(n|num|no|number)\W*$`)
	sizeName  = regexp.MustCompile(`(?i)limit\W*$|size\W*$|per\W?_?page$|max\W?_?results$|^\W?(count|top|take|rows|v|version)$`)
	keyName   = regexp.MustCompile(`(?i)after|before|since|until|last|marker|id\W*$|key\W*$`)
	idField   = regexp.MustCompile(`(?i)(id|key|number|seq|sequence|cursor)$`)
)

// byPosition reports whether the step to the next page counts rows or pages. Rows can then shift during a walk,
// and one can be skipped. When in doubt it says yes, which costs only a second read.
func (route Route) byPosition(next Position, items []any) bool {
	switch page := route.Page; {
	case page.ByPosition != nil:
		return *page.ByPosition
	case page.Resume != "":
		return false
	case page.Style.ByPosition():
		return true
	}
	before := route.From.numbers()
	for _, number := range next.numbers() {
		step := number.value
		if i := slices.IndexFunc(before, func(n namedNumber) bool { return n.name == number.name }); i >= 0 {
			step -= before[i].value
		}
		if step > 0 && step < maxCountStep && number.counts(step, items) {
			return true
		}
	}
	return false
}

// namedNumber is a whole number in a URL, named by its query parameter or by the path segment before it.
type namedNumber struct {
	name  string
	value int
}

// counts tells an offset or page number from a row's ID. With IDs of 1, 2, 3 the values are the same, so the name comes first.
func (n namedNumber) counts(step int, items []any) bool {
	movesByAPage := step <= 2 || step == len(items) || step == len(items)+1
	switch {
	case countName.MatchString(n.name):
		return true
	case sizeName.MatchString(n.name):
		return false
	case keyName.MatchString(n.name):
		return movesByAPage && !namesARow(n.value, items) && !namesARow(n.value-1, items)
	}
	return movesByAPage || !namesARow(n.value, items)
}

// namesARow reports whether a number is the ID of the page's first or last item.
func namesARow(number int, items []any) bool {
	return len(items) > 0 && (hasID(items[0], strconv.Itoa(number)) || hasID(items[len(items)-1], strconv.Itoa(number)))
}

func hasID(item any, id string) bool {
	fields, _ := item.(map[string]any)
	for name, value := range fields {
		if (!jq.IsScalar(value) || idField.MatchString(name)) && hasID(value, id) {
			return true
		}
	}
	return jq.IsScalar(item) && jq.Text(item) == id
}

// numbers returns those in a position's URL, and its cursor if that is one.
func (p Position) numbers() []namedNumber {
	numbers := numbersIn(p.URL)
	if value, err := strconv.Atoi(strings.Trim(p.Cursor, `"`)); err == nil {
		numbers = append(numbers, namedNumber{"$page's cursor", value})
	}
	return numbers
}

func numbersIn(raw string) (numbers []namedNumber) {
	address, err := url.Parse(raw)
	if err != nil {
		return nil
	}
	add := func(name string, match []string) {
		if match == nil {
			return
		}
		for i, digits := range strings.FieldsFunc(match[1], unicode.IsPunct) {
			value, _ := strconv.Atoi(digits) // nine digits fit
			numbers = append(numbers, namedNumber{name + strings.Repeat(" and more", i), value})
		}
	}
	segments := strings.Split(address.Path, "/")
	for i := 1; i < len(segments); i++ {
		add(segments[i-1], countSegment.FindStringSubmatch(segments[i]))
	}
	for name, values := range address.Query() {
		if !dateValue.MatchString(values[0]) {
			add(name, countValue.FindStringSubmatch(values[0]))
		}
	}
	return numbers
}
