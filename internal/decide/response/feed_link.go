package response

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// maxLinkGrowth limits the bytes that resolving may add. Each relative link repeats its base, so a small feed could fill the memory.
const maxLinkGrowth = 32 << 20

var (
	errLinkGrowth = fmt.Errorf("the feed's relative links, once resolved, are %w of %d MiB; use format: text", jq.ErrLimit, maxLinkGrowth>>20)
	percentSign   = regexp.MustCompile(`%(?:[0-9A-Fa-f]{2})?`)
)

// baseOf returns the base URL for a feed's links. It drops the password and query, which may be secret or change with each poll.
func baseOf(from string) *url.URL {
	u, err := url.Parse(from)
	if err != nil {
		return &url.URL{}
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
}

// resolveLink makes a relative link absolute. Any other stays as it is written.
func resolveLink(base *url.URL, link string) string {
	ref, err := url.Parse(repairLink(link))
	if err != nil || ref.IsAbs() || !base.IsAbs() || strings.TrimSpace(link) == "" {
		return link
	}
	return base.ResolveReference(ref).String()
}

// repairLink fixes what browsers accept and Go does not: space around a link, and a bare percent sign.
func repairLink(link string) string {
	link = strings.TrimSpace(link)
	if _, err := url.Parse(link); err == nil {
		return link
	}
	return percentSign.ReplaceAllStringFunc(link, func(escape string) string {
		if escape == "%" {
			return "%25"
		}
		return escape
	})
}
