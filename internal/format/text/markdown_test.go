package text_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

func TestCodeCannotBeClosedFromInside(t *testing.T) {
	assert.Equal(t, "`[b](c)`", text.Code("[b](c)"))
	assert.Equal(t, "`` a`  [b](c) ``", text.Code("a`\n\n[b](c)"))
	assert.Equal(t, "``` `a`` ```", text.Code("`a``"))
	assert.Empty(t, text.Code(" \n"))
}

func TestASummaryIsACodeSpanOnlyIfItHasMarkup(t *testing.T) {
	for _, plain := range []string{"New orders", "ci.test/runs/42", "café 完了: build_id #7, re-run"} {
		assert.Equal(t, plain, text.Summary(plain))
	}
	for _, marked := range []string{"R&D", "<b>", "[a]", "me@ci.test", "https://ci.test", "www.ci.test", "*a*", "_a_", `a\b`, "a -- b", "1/2", "$a$"} {
		assert.Equal(t, "`"+marked+"`", text.Summary(marked))
	}
}

func TestASummaryFitsTemporalsLimitOnceEscaped(t *testing.T) {
	for _, character := range []string{"a", "&", "`", "\x00"} {
		stored, err := json.Marshal(text.Summary(strings.Repeat(character, 1000)))
		require.NoError(t, err)
		assert.LessOrEqual(t, len(stored), 320)
		assert.Contains(t, string(stored), "…")
	}
}
