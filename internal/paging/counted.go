package paging

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/jq"
)

// An offset or a page number moves on by less than this from one page to the next. A time or a large ID that takes its place does not.
const maxCountStep = 100_000

var (
	smallNumber = regexp.MustCompile(`^(?:page[-_]?)?(\d{1,9})(?:\.[a-z]+)?$`)
	countName   = regexp.MustCompile(`(?i)offset|skip|index|^\W*(page|p|pg)\W*$|page\W?_?(n|num|no|number)\W*$`)
	keyName     = regexp.MustCompile(`(?i)after|before|since|until|last|marker|id\W*$|key\W*$`)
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
	before := numbersIn(route.From.URL)
	for _, number := range numbersIn(next.URL) {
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

var sizeName = regexp.MustCompile(`(?i)limit|size|per\W?_?page|max\W?_?results|^\W?(count|top|take|rows|first)$`)

// counts tells an offset or page number from a row's ID. With IDs of 1, 2, 3 the values are the same, so the name comes first.
func (n namedNumber) counts(step int, items []any) bool {
	switch {
	case countName.MatchString(n.name):
		return true
	case keyName.MatchString(n.name) && namesARow(n.value, items), sizeName.MatchString(n.name):
		return false
	}
	return step <= 2 || step == len(items) || step == len(items)+1 || !namesARow(n.value, items)
}

// namesARow reports whether a number is a field of the page's first or last item.
func namesARow(number int, items []any) bool {
	if len(items) == 0 {
		return false
	}
	isNumber := func(value any) bool { return jq.IsScalar(value) && jq.Text(value) == strconv.Itoa(number) }
	return slices.ContainsFunc([]any{items[0], items[len(items)-1]}, func(item any) bool {
		fields, _ := item.(map[string]any)
		for _, value := range fields {
			if isNumber(value) {
				return true
			}
		}
		return isNumber(item)
	})
}

func numbersIn(raw string) (numbers []namedNumber) {
	address, err := url.Parse(raw)
	if err != nil {
		return nil
	}
	add := func(name, text string) {
		if match := smallNumber.FindStringSubmatch(text); match != nil {
			value, _ := strconv.Atoi(match[1]) // nine digits fit
			numbers = append(numbers, namedNumber{name, value})
		}
	}
	segments := strings.Split(address.Path, "/")
	for i := 1; i < len(segments); i++ {
		add(segments[i-1], segments[i])
	}
	for name, values := range address.Query() {
		add(name, values[0])
	}
	return numbers
}
