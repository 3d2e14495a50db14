package fetch

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"golang.org/x/net/publicsuffix"
)

// cookies are those that the redirects of one chain have set. The zero value has none.
type cookies struct{ jar *cookiejar.Jar }

func (c *cookies) keep(request *http.Request, reply *http.Response) {
	if c.jar == nil {
		c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	}
	c.jar.SetCookies(cookieURL(request), reply.Cookies())
}

func (c *cookies) matching(request *http.Request) []*http.Cookie {
	if c.jar == nil {
		return nil
	}
	return c.jar.Cookies(cookieURL(request))
}

// cookieURL goes by the Host header, since that is the name the server knows itself by.
func cookieURL(request *http.Request) *url.URL {
	u := *request.URL
	u.Host = cmp.Or(request.Host, u.Host)
	return &u
}
