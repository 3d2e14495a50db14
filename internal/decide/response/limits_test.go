package response_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestFeedLimits(t *testing.T) {
	rss := func(inner string) string {
		return `<rss version="2.0" xmlns:x="urn:x"><channel>` + inner + `</channel></rss>`
	}
	nested := func(depth int) string { return strings.Repeat("<x:a>", depth) + strings.Repeat("</x:a>", depth) }
	for name, c := range map[string]struct{ body, fault string }{
		"500 deep":               {rss(nested(498)), ""},
		"501 deep":               {rss(nested(499)), "500 deep"},
		"deep after a link":      {rss("<link>https://a.test/</link>" + nested(600)), "500 deep"},
		"deep after a control":   {rss("<title>&#8;\x08</title>" + nested(600)), "500 deep"},
		"deep in XML 1.1":        {`<?xml version="1.1"?>` + rss(nested(600)), "500 deep"},
		"deep in HTML's tags":    {rss(strings.Repeat("<div><br>", 600)), "500 deep"},
		"deep in links":          {rss(strings.Repeat("<link>", 600)), "500 deep"},
		"many line breaks":       {rss("<item><description>" + strings.Repeat("x<br><IMG>", 600) + "</description></item>"), ""},
		"breaks in an extension": {rss("<x:a>" + strings.Repeat("<br>", 49_000) + "</x:a>"), ""},
		"endless line breaks":    {rss(strings.Repeat("<br>", 50_000)), "unclosed tags"},
		"a long base":            {rss(`<item xml:base="https://a.test/` + strings.Repeat("a", 1<<20) + `/">` + strings.Repeat("<link>1</link>", 99) + "</item>"), "32 MiB"},
		"endless opening tags":   {rss(strings.Repeat("<x:a>", 6<<20)), "512 MiB"},
		"tiny entries":           {rss(strings.Repeat("<item/>", 4<<20)), "512 MiB"},
		"tiny JSON entries":      {`{"version": "1", "items": [` + strings.Repeat("{},", 1<<20) + `{}]}`, "512 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			r := response.NewReader(source.Response{Status: 200, Body: []byte(c.body)}, spec.FormatFeed)
			defer r.Close()
			if _, err := r.Parsed(); c.fault == "" {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, jq.ErrLimit)
				require.ErrorContains(t, err, c.fault)
			}
		})
	}
}
