package response

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

const feedURL = "https://me:secret@news.test/blog/feed.xml?token=secret"

func read(t *testing.T, body string) map[string]any {
	feed, err := decodeFeed([]byte(body), feedURL)
	require.NoError(t, err, body)
	return feed.document
}

// field returns one field of each entry, as text.
func field(t *testing.T, body, name string) (values []string) {
	for _, entry := range read(t, body)["items"].([]any) {
		values = append(values, jq.Text(entry.(map[string]any)[name]))
	}
	return values
}

func rssOf(entries ...string) string {
	return `<rss version="2.0"><channel><item>` + strings.Join(entries, "</item><item>") + `</item></channel></rss>`
}

func jsonFeedOf(entries string) string {
	return `{"version": "https://jsonfeed.org/version/1.1", "items": [` + entries + `]}`
}

func TestFeedsShareOneShape(t *testing.T) {
	const rss = `<rss version="2.0"><channel><item><guid>a</guid><title>Café</title><pubDate>Mon, 05 Jan 2026 13:00:00 +0100</pubDate></item></channel></rss>`
	const latin1 = `<?xml version="1.0" encoding="ISO-8859-1"?>`
	for name, body := range map[string]string{
		"RSS":                      rss,
		"Latin-1":                  latin1 + strings.Replace(rss, "é", "\xe9", 1),
		"Latin-1, already decoded": latin1 + rss,
		"Atom":                     `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>a</id><title>Café</title><published>2026-01-05T12:00:00Z</published></entry></feed>`,
		"JSON Feed":                `{"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "a", "title": "Café", "date_published": "2026-01-05T07:00:00-05:00"}]}`,
	} {
		assert.Equal(t, []any{map[string]any{"id": "a", "title": "Café", "published": "2026-01-05T12:00:00Z"}}, read(t, body)["items"], name)
	}
	for _, body := range []string{
		"", "<html><body>Sign in</body></html>", `{"error": "busy"}`, rss[:len(rss)-16], "<rss>" + strings.Repeat("<a>", 600),
		`{"version": 2, "error": "busy"}`, `{"version": "https://jsonfeed.org/version/1", "items": {"id": "a"}}`,
		`<?xml version="1.0" encoding="x-unheard-of"?>` + strings.Replace(rss, "é", "\xe9", 1), strings.Join(strings.Split(rss, ""), "\x00"),
	} {
		_, err := decodeFeed([]byte(body), feedURL)
		assert.Error(t, err, body)
	}
}

func TestFeedTimes(t *testing.T) {
	for written, want := range map[string]string{
		"Tue, 10 Jun 2025 09:00:00 PDT":   "2025-06-10T16:00:00Z",
		"Tue, 10 Jun 2025 09:00:00 GMT+2": "2025-06-10T07:00:00Z",
		"Tue, 10 Jun 2025 09:00:00 IST":   "Tue, 10 Jun 2025 09:00:00 IST",
		"06/10/2025":                      "06/10/2025",
	} {
		assert.Equal(t, []string{want}, field(t, rssOf("<pubDate>"+written+"</pubDate>"), "published"))
		assert.Equal(t, []string{want}, field(t, "<feed><entry><updated>"+written+"</updated></entry></feed>", "updated"))
		assert.Equal(t, []string{want}, field(t, jsonFeedOf(`{"date_modified": "`+written+`"}`), "updated"))
	}
}

func TestAStrayCharacterSpoilsNoEntry(t *testing.T) {
	for _, c := range []struct{ encoding, title, want string }{
		{"UTF-8", "x\x08y", "xy"},
		{"UTF-8", "x\vy", "x y"},
		{"UTF-8", "x\x00y\uffff", "x\ufffdy\ufffd"},
		{"UTF-8", "é\xffy", "é\ufffdy"},
		{"", "é\xffy", "é\ufffdy"},
		{"UTF-8", "x&#8;&#x1B;&#0008;y&#233;&#0;", "xyé\ufffd"},
		{"UTF-8", "&amp;#8;", "&#8;"},
		{"UTF-8", "<![CDATA[x\x08y &#8; \xff]]>&#8;", "xy &#8; \ufffd"},
		{"ISO-8859-1", "caf\xe9\x08&#8;", "café"},
		{"windows-1251", "\xe4\xe0\x01", "да"},
		{"Shift_JIS", "\x93\xfa\x08\xff", "日\ufffd"},
		{"ISO-2022-JP", "\x1b$BF|\x1b(B", "日"},
	} {
		body := rssOf("<title>"+c.title+"</title>", "<title>next</title>")
		if c.encoding != "" {
			body = `<?xml version="1.0" encoding="` + c.encoding + `"?>` + body
		}
		assert.Equal(t, []string{c.want, "next"}, field(t, body, "title"), "%q", c.title)
	}
	assert.Equal(t, []string{"\"x\x08\ny\ufffd\\", "next"}, field(t, jsonFeedOf("{\"title\": \"\\\"x\x08\ny\xff\\\\\"},\n{\"title\": \"next\"}"), "title"))
}

func TestLooselyTypedJSONFeed(t *testing.T) {
	for entries, want := range map[string]string{
		`{"id": 1}, null, {"id": 12345678901234567890}`:                                                      `[{"id":"1"},{"id":"12345678901234567890"}]`,
		`{"id": {"n": 1}, "title": 1984, "summary": false, "url": null}`:                                     `[{"id":"{\"n\":1}","title":"1984"}]`,
		`{"date_published": 1749571200, "image": 5, "language": []}`:                                         `[{"published":"2025-06-10T16:00:00Z"}]`,
		`{"tags": "go", "author": "Ann"}, {"tags": [1, null], "authors": [null]}`:                            `[{"authors":["Ann"],"categories":["go"]},{"categories":["1"]}]`,
		`{"authors": {"name": "Ann"}, "author": {"name": "Bo"}}`:                                             `[{"authors":["Ann"]}]`,
		`{"attachments": [null, {"url": "https://a.test/1", "duration_in_seconds": 1.5, "mime_type": "a"}]}`: `[{"enclosures":[{"type":"a","url":"https://a.test/1"}]}]`,
		``: `[]`,
	} {
		assert.Equal(t, want, jq.Text(read(t, jsonFeedOf(entries))["items"]))
	}
	feed, err := decodeFeed([]byte(jsonFeedOf(`"a", {"id": "b"}, []`)), feedURL)
	require.NoError(t, err)
	assert.Equal(t, `[{"id":"b"}]`, jq.Text(feed.document["items"]))
	assert.Equal(t, []string{"an entry of the feed is not an object, so it is left out"}, feed.Warnings)
}

func TestRelativeLinksAreResolved(t *testing.T) {
	const want = `{"items":[{"enclosures":[{"type":"audio/mpeg","url":"https://news.test/a.mp3"}],` +
		`"id":"https://news.test/blog/1?a=1&b=2","link":"https://news.test/blog/1?a=1&b=2"}],"link":"https://news.test/","title":""}`
	for _, body := range []string{
		`<rss><channel><link>/</link><item><link> 1?a=1&amp;b=2 </link><enclosure url="../a.mp3" type="audio/mpeg"/></item></channel></rss>`,
		`<rss><channel><link>..</link><item><link> <![CDATA[1?a=1&b=2]]> </link><enclosure url='/a.mp3' type="audio/mpeg"></enclosure></item></channel></rss>`,
		`<a:feed xmlns:a="http://www.w3.org/2005/Atom" xmlns="http://www.w3.org/2005/Atom"><a:link href="/"/><entry><link href="1?a=1&amp;b=2"/>` +
			`<link rel="enclosure" href="//news.test/a.mp3" type="audio/mpeg"/></entry></a:feed>`,
		`{"version": "1", "home_page_url": "/", "items": [{"url": "1?a=1&b=2", "attachments": [{"url": "/a.mp3", "mime_type": "audio/mpeg"}]}]}`,
	} {
		assert.JSONEq(t, want, jq.Text(read(t, body)), body)
	}

	atom := `<feed xml:base="https://cdn.test/x/index.xml"><link href="."/><entry><link href="1"/></entry>
		<entry xml:base="y/"><link rel="self" href="s"/><link href="2"/></entry><entry><link xml:base="/z/" href="3"/></entry>
		<entry><link href=" https://a.test/100% "/></entry><entry><link href="4"/></entry></feed>`
	assert.Equal(t, []string{"https://cdn.test/x/1", "https://cdn.test/x/y/2", "https://cdn.test/z/3", "https://a.test/100%25", "https://cdn.test/x/4"}, field(t, atom, "link"))

	rss := rssOf(`<link xml:base="2025/">1</link>`, "<link>#top</link>", "<link>HTTP://A.test/é b</link>", "<link>mailto:a@a.test</link>", "<link> </link>")
	assert.Equal(t, []string{"https://news.test/blog/2025/1", "https://news.test/blog/feed.xml#top", "HTTP://A.test/é b", "mailto:a@a.test", ""}, field(t, rss, "link"))
	assert.Equal(t, []string{"/1"}, field(t, rssOf("<guid>/1</guid><link>/1</link>"), "id"), "a GUID is no link")
	assert.Equal(t, []string{"<link>text</link>"}, field(t, rssOf("<description><link>text</link></description>"), "summary"), "nor is a tag within a text")
}

func TestEntriesThatShareALinkGetIDsOfTheirOwn(t *testing.T) {
	const link = "<link>https://a.test/log</link>"
	a, b := link+"<title>a</title>", link+"<title>b</title>"
	assert.Equal(t, []string{"https://a.test/log", "https://a.test/log"}, field(t, rssOf(a, a), "id"), "one entry, listed twice")

	ids := field(t, rssOf(a, b), "id")
	assert.Equal(t, []string{"https://a.test/log#e513e02c99167f96", "https://a.test/log#c9e32f1db58693f5"}, ids, "keys are stored")
	assert.Equal(t, ids, field(t, rssOf(a+"<description>edited</description>", b), "id"))

	distinct := map[string]bool{}
	for _, id := range field(t, rssOf(
		a, a+"<pubDate>10 Jun 2025</pubDate>", a+"<description>1</description>", link+"<description>2</description>",
		link+`<enclosure url="1.mp3"/>`, link+`<enclosure url="2.mp3"/>`, link+"<guid>https://a.test/log</guid>",
	), "id") {
		distinct[id] = true
	}
	assert.Len(t, distinct, 7)
}
