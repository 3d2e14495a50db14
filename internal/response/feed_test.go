package response

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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
		feed, err := decodeFeed([]byte(body))
		require.NoError(t, err, name)
		assert.Equal(t, []any{map[string]any{"id": "a", "title": "Café", "published": "2026-01-05T12:00:00Z"}}, feed.(map[string]any)["items"], name)
	}
	for _, body := range []string{"", "<html><body>Sign in</body></html>", `{"error": "busy"}`, rss[:len(rss)-16], "<rss>" + strings.Repeat("<a>", 600)} {
		_, err := decodeFeed([]byte(body))
		assert.Error(t, err, body)
	}
}
