package weburl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

func FuzzNextLink(f *testing.F) {
	f.Add(`<a>; rel="prev", <b>; rel=next`, "/list?a=1,2;b")
	f.Add(`\", <wrong>; rel=next`, "")
	f.Fuzz(func(t *testing.T, text, target string) {
		require.Contains(t, text, weburl.NextLink(text))
		if strings.Contains(target, ">") {
			return
		}
		title := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		header := `<first>; title="` + title + `"; rel=prev, <` + target + `>; rel="next"`
		require.Equal(t, strings.TrimSpace(target), weburl.NextLink(header), "a quoted title is only text")
	})
}

func FuzzSetParam(f *testing.F) {
	f.Add("http://a.test/?sig=a%2Fb&page=1&page=2#top", "page", "a&b=c #+")
	f.Add("/?%zz&&", "a[b]", "")
	f.Fuzz(func(t *testing.T, raw, name, value string) {
		if name == "" {
			return
		}
		set := weburl.SetParam(raw, name, value)
		require.Equal(t, value, weburl.Param(set, name))
		require.Equal(t, set, weburl.SetParam(set, name, value))
		require.Equal(t, weburl.DropParam(raw, name), weburl.DropParam(set, name), "the rest stays byte for byte")
	})
}
