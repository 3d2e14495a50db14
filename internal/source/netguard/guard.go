// Package netguard decides which hosts and addresses a worker may connect to.
package netguard

import (
	"net/netip"
	"slices"
)

// Guard holds a worker's network rules. Deny wins over Allow, and an Allow that
// is not empty permits only what it lists. A link-local address needs an Allow
// rule that is itself link-local: a name or a wider range is not enough.
type Guard struct {
	Allow, Deny []Rule
}

// Refusal is the error for a connection that the rules forbid.
type Refusal struct{ target, reason string }

func (r *Refusal) Error() string { return r.target + " " + r.reason }

// checkAddr checks a connection to addr, which host resolved to.
func (g Guard) checkAddr(host string, addr netip.Addr) error {
	name, addr := canonical(host), plain(addr)
	reason := g.refusalReason(name, addr)
	if reason == "" {
		return nil
	}
	if addr.IsValid() && name != addr.String() {
		name += " (" + addr.String() + ")"
	}
	return &Refusal{name, reason}
}

// CheckName checks a host that something else, such as a proxy, will resolve.
func (g Guard) CheckName(host string) error {
	name := canonical(host)
	addr, err := netip.ParseAddr(name)
	if err != nil && endsInNumber.MatchString(name) {
		return &Refusal{name, "is neither a host name nor an IP address in its usual form"}
	}
	return g.checkAddr(host, addr)
}

// checkUnresolved refuses a host that no address could make acceptable.
func (g Guard) checkUnresolved(host string) error {
	if _, err := netip.ParseAddr(host); err == nil {
		return g.CheckName(host)
	}
	byAddress := slices.ContainsFunc(g.Allow, func(r Rule) bool { return r.prefix.IsValid() })
	if byAddress {
		g.Allow = nil
	}
	return g.checkAddr(host, netip.Addr{})
}

func (g Guard) refusalReason(name string, addr netip.Addr) string {
	switch {
	case anyMatches(g.Deny, name, addr), addr.IsUnspecified() && g.deniesLoopback():
		return "is denied by network.deny"
	case addr.IsLinkLocalUnicast() && !g.allowsLinkLocal(addr):
		return "is link-local; to permit it, list the address in network.allow"
	case len(g.Allow) > 0 && !anyMatches(g.Allow, name, addr):
		return "is not in network.allow"
	}
	return ""
}

// deniesLoopback matters for 0.0.0.0 and ::, which reach this machine.
func (g Guard) deniesLoopback() bool {
	return anyMatches(g.Deny, "", netip.AddrFrom4([4]byte{127, 0, 0, 1})) || anyMatches(g.Deny, "", netip.IPv6Loopback())
}

func (g Guard) allowsLinkLocal(addr netip.Addr) bool {
	return slices.ContainsFunc(g.Allow, func(r Rule) bool {
		return r.prefix.Contains(addr) && r.prefix.Addr().IsLinkLocalUnicast() && (addr.Is6() && r.prefix.Bits() >= 10 || r.prefix.Bits() >= 16)
	})
}

func anyMatches(rules []Rule, name string, addr netip.Addr) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.matches(name, addr) })
}
