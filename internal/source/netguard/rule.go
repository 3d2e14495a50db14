package netguard

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

// Rule matches a host name, the names below a domain, or a range of addresses.
type Rule struct {
	name   string // It starts with a dot if it matches the names below a domain.
	prefix netip.Prefix
}

var (
	hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// Some resolvers read a name such as 0x7f.1 as an address.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// ParseRule reads "example.com", "*.example.com", an IP address or a CIDR.
func ParseRule(text string) (Rule, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		addr = plain(addr)
		return Rule{prefix: netip.PrefixFrom(addr, addr.BitLen())}, nil
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
		}
		return Rule{prefix: prefix.Masked()}, nil
	}
	name, wildcard := strings.CutPrefix(text, "*.")
	name = canonical(name)
	if !hostName.MatchString(name) || endsInNumber.MatchString(name) {
		return Rule{}, fmt.Errorf("%q is not a host (example.com, *.example.com), an IP address or a CIDR (10.0.0.0/8); leave out any scheme, port or path", text)
	}
	if wildcard {
		name = "." + name
	}
	return Rule{name: name}, nil
}

func (r Rule) matches(name string, addr netip.Addr) bool {
	switch {
	case r.name == "":
		return r.prefix.Contains(addr)
	case r.name[0] == '.':
		return strings.HasSuffix(name, r.name)
	default:
		return name == r.name
	}
}

// canonical returns a name as net/http dials it, without a final dot.
func canonical(name string) string {
	if ascii, err := idna.Lookup.ToASCII(name); err == nil {
		name = ascii
	}
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// plain removes an address's zone and IPv4-in-IPv6 form, either of which would keep a prefix from matching.
func plain(addr netip.Addr) netip.Addr { return addr.WithZone("").Unmap() }
