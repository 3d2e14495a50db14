package netguard

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A rule that matched nothing would be a hole in a deny list.
func FuzzParseRule(f *testing.F) {
	for _, seed := range []string{"Example.test.", "*.bücher.test", "192.0.2.0/24", "[2001:db8::1]", "::ffff:192.0.2.0/120"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := ParseRule(text)
		switch {
		case err != nil:
		case rule.name == "":
			require.True(t, rule.matches("", plain(rule.prefix.Addr())))
		default:
			host := strings.Replace(strings.TrimSpace(text), "*", "sub", 1)
			require.True(t, rule.matches(canonical(host), netip.Addr{}))
			require.False(t, rule.matches(canonical(host)+".other", netip.Addr{}) && !strings.HasSuffix(rule.name, "other"))
		}
	})
}
