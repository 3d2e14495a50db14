package response

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

func FuzzFeed(f *testing.F) {
	for _, seed := range []string{
		`<?xml version="1.0" encoding="latin1"?>` + rssOf("<title>\xe9&#8;<![CDATA[\x08]]></title><link>1</link>", `<link>1</link><enclosure url="%"/>`),
		`<feed xml:base="/a/"><entry><id>1</id><link href="b"/><updated>10 Jun 2025 9:00 PDT</updated><content type="html">&lt;a href="c"></content></entry></feed>`,
		`<rdf:RDF xmlns:dc="http://purl.org/dc/elements/1.1/"><channel/><item><dc:date>2025-06-10</dc:date></item></rdf:RDF>`,
		jsonFeedOf(`null, 1, {"id": 1, "url": "a", "authors": [null, "a"], "tags": {}, "attachments": [null, {"duration_in_seconds": 1.5}]}`),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		feed, err := decodeFeed(body, feedURL)
		if err != nil {
			return
		}
		elsewhere, err := decodeFeed(body, "http://mirror.test/")
		require.NoError(t, err)
		require.Len(t, elsewhere.document["items"], len(feed.document["items"].([]any)), "resolving links loses no entry")
		_, err = jq.Decode(jq.Encode(feed.document))
		require.NoError(t, err)
	})
}
