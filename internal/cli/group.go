package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxMemberName = 80

// group returns the valid group that has the flags' wait on each URL.
func (f waitFlags) group(urls []string, bearerEnv string) (spec.Group, error) {
	group := spec.Group{Need: f.need, Waits: map[string]spec.Wait{}}
	for i, name := range memberNames(urls) {
		if _, err := weburl.Origin(urls[i]); err != nil {
			return group, usagef("URL %d: %w; quote a value that has spaces", i+1, err)
		}
		member, err := f.spec(urls[i], bearerEnv)
		if err != nil {
			return group, err
		}
		group.Meta, group.Budget.Time = member.Meta, member.Budget.Time
		member.Meta, member.Budget.Time = spec.Meta{}, 0
		group.Waits[name] = member
	}
	return group, blameFlag(group.Validate(), map[string]string{"waits": "the group of URLs"})
}

var notInName = regexp.MustCompile(`[^\w.:-]+`)

// memberNames names each URL by the parts of its host and path that the others do not share.
// A query may hold a secret, so URLs that differ only there are numbered.
func memberNames(urls []string) []string {
	parts := make([][]string, len(urls))
	for i, url := range urls {
		parts[i] = strings.FieldsFunc(weburl.Display(url), func(r rune) bool { return r == '/' })
	}
	shared := func(at int, part string) bool {
		return !slices.ContainsFunc(parts, func(other []string) bool { return at >= len(other) || other[at] != part })
	}
	var names []string
	for _, own := range parts {
		var kept []string
		for at, part := range own {
			if shared(at, part) && (len(kept) > 0 || at < len(own)-1) {
				continue
			}
			if len(kept) == 0 && at > 0 && strings.Trim(part, "0123456789") == "" {
				kept = append(kept, own[at-1]) // "runs-42" says more than "42"
			}
			kept = append(kept, part)
		}
		name := notInName.ReplaceAllString(strings.Join(kept, "-"), "-")
		names = append(names, unused(name[max(len(name)-maxMemberName, 0):], names))
	}
	return names
}

func unused(name string, taken []string) string {
	candidate := name
	for n := 2; slices.Contains(taken, candidate); n++ {
		candidate = fmt.Sprintf("%s~%d", name, n)
	}
	return candidate
}
