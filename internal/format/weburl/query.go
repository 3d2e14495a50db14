package weburl

import (
	"net/url"
	"slices"
	"strings"
)

// Param returns the first value of a query parameter, or "" if there is none.
func Param(raw, name string) string {
	for _, pair := range split(raw).pairs {
		if key, value, _ := strings.Cut(pair, "="); unescape(key) == name {
			return unescape(value)
		}
	}
	return ""
}

// SetParam gives a query parameter exactly one value, in its old place or at
// the end. The rest of the query stays byte for byte, as signed URLs need.
func SetParam(raw, name, value string) string {
	u := split(raw)
	at := slices.IndexFunc(u.pairs, named(name))
	if at < 0 {
		at = len(u.pairs)
	}
	u.pairs = slices.DeleteFunc(u.pairs, named(name))
	u.pairs = slices.Insert(u.pairs, at, escape(name)+"="+escape(value))
	return u.join()
}

// DropParam removes a query parameter and leaves the rest byte for byte.
func DropParam(raw, name string) string {
	u := split(raw)
	u.pairs = slices.DeleteFunc(u.pairs, named(name))
	return u.join()
}

// pieces is a URL cut around its query. fragment includes its "#".
type pieces struct {
	head, fragment string
	pairs          []string
}

func split(raw string) pieces {
	var u pieces
	if at := strings.IndexByte(raw, '#'); at >= 0 {
		raw, u.fragment = raw[:at], raw[at:]
	}
	head, query, _ := strings.Cut(raw, "?")
	u.head = head
	if query != "" {
		u.pairs = strings.Split(query, "&")
	}
	return u
}

func (u pieces) join() string {
	if len(u.pairs) == 0 {
		return u.head + u.fragment
	}
	return u.head + "?" + strings.Join(u.pairs, "&") + u.fragment
}

func named(name string) func(pair string) bool {
	return func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return unescape(key) == name
	}
}

// escape writes a space as %20, which every server reads; not all read "+".
func escape(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
