package world

import "time"

const (
	since       = "since: {param: since, overlap: 10s}\n"
	updated     = "updated: .updated\n"
	newestFirst = "order: newest_first\n"

	nextURL = "page: {style: url, next: .next}"
	after   = "page: {style: cursor, param: after, next: .cursor}"
	cursor  = "page: {style: cursor, param: cursor, next: .cursor}"
	offset  = "page: {style: offset, param: offset}"
	number  = "page: {style: number, param: page}"
	resume  = "page: {style: cursor, param: after, next: .cursor, resume: .last}"

	inBody   = "method: POST\nread_only: true\nbody: '{since: $since, after: $page}'\nsince: {overlap: 10s}\npage: {style: cursor, next: .cursor}"
	windows  = "since: {param: since, until_param: until, window: 20m, overlap: 10s, max_age: 2h}\n"
	expanded = `expand: {url: '"?item=\(.id | @uri)&revision=\(.revision)"', not_found_for: 1h}`
)

// unit is what the position of a page counts.
type unit int

const (
	keyset unit = iota // nothing: the position names the last row that was read
	rows
	pages
)

// style is one kind of feed. Records are listed by position.
type style struct {
	name     string
	rules    string
	pageSize int
	position func(record) int64
	param    string // holds the position of a page
	counts   unit

	// A pushed feed also sends its records by webhook, some of them late or twice.
	pushed bool
	// A feed whose clock is behind also lists a record that is dated tomorrow.
	behind time.Duration
	// A feed with a shared key gives it to two records. Its spec has no version, so it is never edited.
	sharedKey string
	// A feed with a window refuses a longer range of time.
	window time.Duration
	// A posted feed takes its parameters as JSON. An expanded one has a page for each record.
	posted, expanded bool
	// A received feed's events go to a webhook, and its sink gets those that the webhook rejects.
	received bool
	// release1 is set if a worker of release 1 reads the feed correctly.
	release1 bool
}

func byNumber(r record) int64 { return r.number }

func styles() []style {
	byChange := func(r record) int64 { return r.change }
	byTime := func(r record) int64 { return r.Updated.UnixNano() }
	byAge := func(r record) int64 { return -byTime(r) }
	byKey := func(name, rules string, position func(record) int64) style {
		return style{name: name, rules: rules, pageSize: 10, position: position, param: "after"}
	}
	byCount := func(name, rules string, pageSize int, position func(record) int64, param string, counts unit) style {
		return style{name: name, rules: rules, pageSize: pageSize, position: position, param: param, counts: counts}
	}
	pushed, pushedWithoutTimes := byKey("late pushes", updated+since, byTime), byKey("late pushes, no updated", "version: .revision", byNumber)
	slow, shared := byKey("slow clock", updated+since, byTime), byKey("shared key", "", byNumber)
	pushed.pushed, pushedWithoutTimes.pushed, pushedWithoutTimes.pageSize = true, true, 20
	slow.behind, shared.sharedKey, shared.pageSize = 10*time.Minute, "twin", 40
	posted, windowed := byKey("POST", updated+inBody, byTime), byKey("windows", updated+windows, byTime)
	detailed, received := byKey("expand", updated+since+expanded, byTime), byKey("webhook that rejects", updated+since, byTime)
	posted.posted, windowed.window, detailed.expanded, received.received = true, 20*time.Minute, true, true
	all := []style{
		byKey("keyset Link", updated+since, byTime),
		byKey("keyset cursor", updated+since+after, byNumber),
		byKey("keyset Link, newest first", updated+newestFirst, byAge),
		byCount("offset", updated+offset, 40, byNumber, "offset", rows),
		byKey("resume", resume, byChange),
		byCount("number", "version: .revision\n"+number, 40, byNumber, "page", pages),
		byKey("keyset URL, newest first", updated+since+newestFirst+nextURL, byAge),
		byCount("offset, since", updated+since+offset, 10, byTime, "offset", rows),
		byCount("number, newest first", updated+since+newestFirst+number, 10, byAge, "page", pages),
	}
	for n := range all {
		all[n].release1 = true
	}
	return append(all,
		byCount("offset in Link", updated+since, 8, byTime, "offset", rows),
		byCount("number in Link, newest first", updated+since+newestFirst, 8, byAge, "page", pages),
		byCount("number in URL", updated+since+nextURL, 8, byTime, "page", pages),
		byCount("offset in URL, newest first", updated+since+newestFirst+nextURL, 8, byAge, "offset", rows),
		byCount("offset in cursor", updated+since+cursor, 8, byTime, "cursor", rows),
		byCount("number in cursor, newest first", updated+since+newestFirst+cursor, 8, byAge, "cursor", pages),
		pushed, pushedWithoutTimes, slow, shared, posted, windowed, detailed, received,
	)
}

// Styles is how many watches it takes to have one of each kind.
func Styles() int { return len(styles()) }

// editsHideRows reports whether an edit moves a row to the end, which moves an unread row onto a page that has already been read.
func (s style) editsHideRows() bool {
	return s.counts != keyset && s.position(record{Updated: time.Unix(1, 0)}) > s.position(record{Updated: time.Unix(0, 0)})
}
