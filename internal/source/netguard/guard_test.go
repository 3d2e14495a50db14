package netguard

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func rules(t *testing.T, list string) (parsed []Rule) {
	for _, text := range strings.Fields(list) {
		rule, err := ParseRule(text)
		require.NoError(t, err)
		parsed = append(parsed, rule)
	}
	return parsed
}

// Nothing here opens a connection. A row without an address is a proxied request.
func TestGuard(t *testing.T) {
	for _, c := range []struct{ allow, deny, host, address, refusal string }{
		{"", "", "a.test", "10.0.0.1:80", ""},
		{"", "", "a.test", "169.254.1.1:80", "link-local"},
		{"", "", "a.test", "[::ffff:169.254.1.1]:80", "link-local"},
		{"", "", "a.test", "[fe80::1%eth0]:80", "link-local"},
		{"a.test 0.0.0.0/0", "", "a.test", "169.254.1.1:80", "link-local"},
		{"169.254.0.0/16", "", "a.test", "169.254.1.1:80", ""},
		{"fe80::1", "", "a.test", "[fe80::1%eth0]:80", ""},
		{"*.a.test", "", "X.y.A.test.", "10.0.0.1:80", ""},
		{"*.a.test", "", "a.test", "10.0.0.1:80", "not in network.allow"},
		{"*.a.test", "", "xa.test", "10.0.0.1:80", "not in network.allow"},
		{"10.0.0.0/8", "", "a.test", "10.0.0.1:80", ""},
		{"10.0.0.0/8", "", "a.test", "192.0.2.1:80", "not in network.allow"},
		{"a.test", "::ffff:10.0.0.0/104", "a.test", "10.0.0.1:80", "network.deny"},
		{"", "127.0.0.0/8", "a.test", "0.0.0.0:80", "network.deny"},
		{"", "bücher.test", "xn--bcher-kva.test", "", "network.deny"},
		{"a.test", "", "a.test", "", ""},
		{"10.0.0.0/8", "", "a.test", "", "not in network.allow"},
		{"", "", "169.254.1.1", "", "link-local"},
		{"", "", "fe80::1%eth0", "", "link-local"},
		{"", "", "0xa9fe0101", "", "usual form"},
	} {
		guard := Guard{Allow: rules(t, c.allow), Deny: rules(t, c.deny)}
		err := guard.CheckName(c.host)
		if c.address != "" {
			if err = guard.checkUnresolved(c.host); err == nil {
				err = guard.control(c.host, new(atomic.Bool))("tcp", c.address, nil)
			}
		}
		if c.refusal == "" {
			assert.NoError(t, err, c)
		} else {
			assert.IsType(t, &Refusal{}, err, c)
			assert.ErrorContains(t, err, c.refusal, c)
		}
	}
}

func TestParseRuleRefusesWhatWouldNeverMatch(t *testing.T) {
	for _, text := range []string{"", "*", "a.*.test", "https://a.test", "a.test:80", "10.0.0.0/33", "10.0.0.256"} {
		_, err := ParseRule(text)
		assert.Error(t, err, text)
	}
}
