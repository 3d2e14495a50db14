package plan

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/spec"
)

var (
	// chatWebhook matches the hosts and paths at which Slack, Discord and Teams take a message from anyone who has the URL.
	chatWebhook = regexp.MustCompile(`(?i)^(hooks\.slack(-gov)?\.com/|([\w-]+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/|[\w.-]+\.(webhook\.office|logic\.azure)\.com/)`)
	longWord    = regexp.MustCompile(`[A-Za-z0-9_]{20,}|[0-9a-fA-F-]{36}`)
)

func (p *Plan) checkWebhook(field string, to spec.Target) {
	p.warnIf(looksSecret(to.Webhook), "secret_webhook", field+".webhook",
		"looks like a secret URL, and a spec is stored in history; put it in a url credential, and set %s: {credential: NAME} with no webhook", field)
}

func looksSecret(webhook string) bool {
	u, err := url.Parse(webhook)
	if err != nil {
		return false
	}
	isToken := func(word string) bool { return strings.ContainsAny(word, "0123456789") }
	return chatWebhook.MatchString(u.Hostname()+u.Path) || len(secretNames(spec.Endpoint{URL: webhook})) > 0 ||
		slices.ContainsFunc(longWord.FindAllString(u.Path+"?"+u.RawQuery, -1), isToken)
}
