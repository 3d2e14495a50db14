// Package redact hides what only its name shows to be a secret, such as the signature in a URL, in text that is shown to people.
// A worker's own credentials are not its concern: a source has taken those out of a response already.
package redact

import (
	"net/url"
	"regexp"
	"strings"
)

const (
	mark = "REDACTED"
	// A shorter value would match ordinary text too often.
	minBytes = 6
)

var (
	secretName = regexp.MustCompile(`(?i)(secret|password|passwd|token|signature|credentials?|authorization|cookie|(api|access|private|secret|subscription)[-_]?key(id)?|^sig)$`)
	pagingName = regexp.MustCompile(`(?i)page|paging|pagination|next|skip|sync|delta|continuation|cursor`)
	// A value with a space is left alone, as in {"token": "is required"}.
	namedValue = regexp.MustCompile(`([\w-]+)(=)([^\s"'\\&<>;,]+)|([\w-]+)("\s*:\s*")((?:[^\s"\\]|\\\S)+)"`)
)

// IsSecret reports whether a header, parameter or field of that name usually holds a secret. A token for paging is none.
func IsSecret(name string) bool { return secretName.MatchString(name) && !pagingName.MatchString(name) }

// Redactor knows the secrets that a request carried. The zero value knows none.
type Redactor struct{ secrets []string }

// For returns the redactor for a request to a URL with some headers.
func For(address string, headers map[string]string) (r Redactor) {
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); IsSecret(name) || name == "key" { // in a body, "key" is seldom a secret
			plain, _ := url.QueryUnescape(value)
			r.secrets = append(r.secrets, value, plain)
		}
	}
	for name, value := range headers {
		if IsSecret(name) {
			r.secrets = append(r.secrets, value)
		}
	}
	return r
}

// Text hides the request's secrets, and each value that follows a secret's name in a query or in JSON.
func (r Redactor) Text(s string) string {
	for _, secret := range r.secrets {
		if len(secret) >= minBytes {
			s = strings.ReplaceAll(s, secret, mark)
		}
	}
	return hideNamed(s)
}

// Header returns a header's value as it may be shown.
func (r Redactor) Header(name, value string) string {
	if IsSecret(name) {
		return mark
	}
	return r.Text(value)
}

func hideNamed(s string) string {
	return namedValue.ReplaceAllStringFunc(s, func(match string) string {
		parts := namedValue.FindStringSubmatch(match)
		name, between, value := parts[1]+parts[4], parts[2]+parts[5], parts[3]+parts[6]
		end := match[len(name)+len(between)+len(value):]
		if IsSecret(name) && len(value) >= minBytes {
			return name + between + mark + end
		}
		if between != "=" { // a field may hold a signed URL
			value = hideNamed(value)
		}
		return name + between + value + end
	})
}
