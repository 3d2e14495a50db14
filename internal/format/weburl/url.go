// Package weburl reads and edits URLs and Link headers as plain text.
// Its errors never quote a URL, whose query may hold a secret.
package weburl

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
)

var errMalformed = errors.New("not a valid URL")

// Origin returns scheme://host[:port] in lower case, without a default port.
// Only http and https URLs have one.
func Origin(raw string) (string, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return "", errMalformed
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("the URL must start with http:// or https://")
	}
	host := strings.ToLower(u.Hostname())
	if host == "" {
		return "", errors.New("the URL has no host")
	}
	if strings.Contains(host, ":") {
		host = "[" + strings.ReplaceAll(host, "%", "%25") + "]"
	}
	origin := u.Scheme + "://" + host
	if u.Port() == "" {
		return origin, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("the URL's port must be from 1 to 65535")
	}
	if u.Scheme == "http" && port == 80 || u.Scheme == "https" && port == 443 {
		return origin, nil
	}
	return origin + ":" + strconv.FormatUint(port, 10), nil
}

// Resolve returns ref as an absolute URL, read against base.
func Resolve(base, ref string) (string, error) {
	from, err := url.Parse(base)
	if err != nil {
		return "", errMalformed
	}
	to, err := from.Parse(strings.TrimSpace(ref))
	if err != nil {
		return "", errMalformed
	}
	return to.String(), nil
}

// Display returns the host and path, which are safe to show. A check keeps its scheme, which says what is asked.
func Display(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "(invalid URL)"
	}
	if IsCheck(raw) {
		return (&url.URL{Scheme: u.Scheme, Opaque: u.Opaque, Host: u.Host, Path: u.Path}).String()
	}
	if u.Path == "/" {
		return u.Host
	}
	return u.Host + u.EscapedPath()
}

// SameOrigin reports whether two URLs have one valid origin.
func SameOrigin(a, b string) bool {
	originA, err := Origin(a)
	originB, _ := Origin(b)
	return err == nil && originA == originB
}
