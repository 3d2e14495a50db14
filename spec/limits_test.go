package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestDocumentLimits(t *testing.T) {
	const wait = "kind: wait\nurl: http://a.test\n"
	padded := func(size int) string { return wait + "#" + strings.Repeat("x", size-len(wait)-1) }
	repeated := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	const group = "kind: group\nwaits:\n"
	for name, c := range map[string]struct{ text, fault string }{
		"256 KiB":     {padded(256 << 10), ""},
		"a byte more": {padded(256<<10 + 1), "256 KiB; shorten it"},
		"64 MiB":      {padded(64 << 20), "256 KiB; shorten it"},
		"200 waits":   {group + repeated(200, "  w%d: {url: 'http://a.test'}\n"), ""},
		"201 waits":   {group + repeated(201, "  w%d: {url: 'http://a.test'}\n"), "200"},
		"deep YAML":   {wait + "labels: " + strings.Repeat("[", 200_000), "depth"},
		"deep JSON":   {strings.Repeat(`{"a":`, 40_000) + "1" + strings.Repeat("}", 40_000), "depth"},
		"alias bomb": {group + "  a: &a {url: 'http://a.test', state: .s, success: [" + strings.Repeat("s,", 50_000) + "]}\n" +
			repeated(150, "  w%d: *a\n"), "use fewer aliases"},
		"an alias of itself": {wait + "labels: &a {<<: *a}\n", "merge"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := spec.Parse([]byte(c.text)); c.fault == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.fault)
			}
		})
	}
}
