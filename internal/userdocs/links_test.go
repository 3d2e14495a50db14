package userdocs

import (
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`(?m)(?:\]\(|(?:src|href)="|^\[[^\]]+\]: +)([^)"\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestRelativeLinksResolve(t *testing.T) {
	checked := 0
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
			address, err := url.Parse(match[1])
			require.NoError(t, err, page)
			if address.IsAbs() {
				continue
			}
			checked++
			target := page
			if address.Path != "" {
				target = path.Join(path.Dir(page), address.Path)
			}
			if _, err := os.Stat(root + target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			} else if address.Fragment != "" && path.Ext(target) == ".md" {
				assert.Contains(t, anchors(t, target), address.Fragment, "%s links to %s", page, match[1])
			}
		}
	}
	assert.NotZero(t, checked)
}

func prose(t *testing.T, page string) string { return fence.ReplaceAllString(read(t, page), "") }

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
