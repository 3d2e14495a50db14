package fetch

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// cookies are those that the redirects of one chain have set. The zero value has none.
//
// A cookie can reach other ports and subdomains, and one that was set in answer to the credential may
// give the same access. So hops without the credential use the public jar, which never gets such a cookie.
type cookies struct{ all, public *cookiejar.Jar }

func (c *cookies) keep(h hop, reply *http.Response) {
	if c.all == nil {
		options := &cookiejar.Options{PublicSuffixList: publicsuffix.List}
		c.all, _ = cookiejar.New(options) // It never fails.
		c.public, _ = cookiejar.New(options)
	}
	c.all.SetCookies(cookieURL(h.request), reply.Cookies())
	if !h.authorized {
		c.public.SetCookies(cookieURL(h.request), reply.Cookies())
	}
}

// addTo gives a request its cookies, in place of any of the same name that it has.
func (c *cookies) addTo(h hop, request *http.Request) {
	jar := c.public
	if h.authorized {
		jar = c.all
	}
	if jar == nil {
		return
	}
	matching := jar.Cookies(cookieURL(request))
	if len(matching) == 0 {
		return
	}
	// The header is split by hand, as net/http drops the values that it finds invalid.
	var kept []string
	for pair := range strings.SplitSeq(request.Header.Get("Cookie"), ";") {
		pair = strings.TrimSpace(pair)
		name, _, _ := strings.Cut(pair, "=")
		if pair != "" && !slices.ContainsFunc(matching, func(cookie *http.Cookie) bool { return cookie.Name == name }) {
			kept = append(kept, pair)
		}
	}
	request.Header.Set("Cookie", strings.Join(kept, "; "))
	for _, cookie := range matching {
		request.AddCookie(cookie)
	}
}

// cookieURL uses the Host header, since that is the name the server knows itself by.
func cookieURL(request *http.Request) *url.URL {
	u := *request.URL
	u.Host = cmp.Or(request.Host, u.Host)
	return &u
}
