package response

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/mmcdole/gofeed"
)

// identity distinguishes entries that have a link and no GUID. Its ids become keys in the ledger, so their form must not change.
type identity struct {
	shared  string // its id, if other entries have its link
	alias   string // the longer id that it would get if another entry had its present one
	heading string // a hash of its title, set only if it has no time
}

// identify gives each entry the first of three ids that no other entry has: its link, its link with a hash of its title and
// date, or its link with a hash of its text as well. The earlier choices survive more kinds of edit.
func identify(items []*gofeed.Item) []identity {
	choices := make([][3]string, len(items))
	owners, contested := map[string]string{}, map[string]bool{}
	claim := func(id, owner string) {
		if other, taken := owners[id]; taken && other != owner { // an entry that is listed twice is still one
			contested[id] = true
		}
		owners[id] = owner
	}
	for i, item := range items {
		if item.GUID != "" {
			claim(item.GUID, "")
		} else if item.Link != "" {
			heading := hashOf(cmp.Or(item.Title, textOf(item)), item.Published)
			choices[i] = [3]string{item.Link, item.Link + "#" + heading, item.Link + "#" + hashOf(heading, textOf(item))}
			claim(choices[i][0], choices[i][2])
			claim(choices[i][1], choices[i][2])
		}
	}

	identities := make([]identity, len(items))
	for i, item := range items {
		link, byHeading, byText := choices[i][0], choices[i][1], choices[i][2]
		switch {
		case link == "":
			continue
		case !contested[link]:
			identities[i] = identity{alias: byHeading}
		case !contested[byHeading]:
			identities[i] = identity{shared: byHeading, alias: byText}
		default:
			identities[i] = identity{shared: byText}
		}
		if item.Published == "" && item.Updated == "" {
			identities[i].heading = strings.TrimPrefix(byHeading, link)
		}
	}
	return identities
}

func textOf(item *gofeed.Item) string {
	parts := []string{item.Description, item.Content}
	for _, enclosure := range item.Enclosures {
		parts = append(parts, enclosure.URL)
	}
	return strings.Join(parts, "\x00")
}

func hashOf(first, second string) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(first+"\x00"+second))
}
