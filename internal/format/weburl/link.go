package weburl

import "strings"

// NextLink returns the target of the first rel=next link in an RFC 8288 Link
// header, unresolved, or "" if there is none.
func NextLink(header string) string {
	for {
		_, rest, _ := strings.Cut(header, "<")
		target, rest, closed := strings.Cut(rest, ">")
		if !closed {
			return ""
		}
		var params string
		params, header = cutUnquoted(rest, ',')
		if relatesAsNext(params) {
			return strings.TrimSpace(target)
		}
	}
}

// relatesAsNext reads only the first rel parameter, as the RFC requires.
func relatesAsNext(params string) bool {
	for params != "" {
		var param string
		param, params = cutUnquoted(params, ';')
		name, value, _ := strings.Cut(param, "=")
		if !strings.EqualFold(strings.TrimSpace(name), "rel") {
			continue
		}
		for relation := range strings.FieldsSeq(strings.Trim(value, "\"' \t")) {
			if strings.EqualFold(relation, "next") {
				return true
			}
		}
		return false
	}
	return false
}

// cutUnquoted cuts text at the first separator outside a quoted string.
func cutUnquoted(text string, separator byte) (before, after string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}
