package userdocs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/schema"
	"github.com/pollkeeper/pollkeeper/spec"
)

var hereDocument = regexp.MustCompile(`(?ms)<<'?EOF'?[^\n]*\n(.*?)^EOF$`)

func TestExampleFilesParse(t *testing.T) {
	files := filesUnder(t, "examples", ".yaml", ".yml", ".json")
	require.NotEmpty(t, files)
	for _, name := range files {
		assert.NotEmpty(t, check(t, name, read(t, name)), "%s is neither a spec nor a config", name)
	}
}

func TestSpecsAndConfigsInPagesParse(t *testing.T) {
	found := map[string]int{}
	for _, page := range pages(t) {
		for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
			language, text := block[1], block[2]
			where := fmt.Sprintf("%s, in the block that begins %q", page, strings.SplitN(text, "\n", 2)[0])
			if language == "yaml" || language == "json" {
				found[check(t, where, text)]++
			}
			for _, inner := range hereDocument.FindAllStringSubmatch(text, -1) {
				found[check(t, where, inner[1])]++
			}
		}
	}
	assert.NotZero(t, found["spec"])
	assert.NotZero(t, found["config"])
}

// check validates a whole spec or config and says which it is. It returns "" for a fragment, a receipt or an event.
func check(t *testing.T, where, text string) string {
	t.Helper()
	var fields map[string]any
	if !assert.NoError(t, yaml.Unmarshal([]byte(text), &fields), where) {
		return ""
	}
	if fields["kind"] != nil && fields["started_at"] == nil && fields["outcome"] == nil {
		_, err := spec.Parse([]byte(text))
		assert.NoError(t, err, where)
		return "spec"
	}
	var config struct{ Properties map[string]any }
	require.NoError(t, json.Unmarshal([]byte(schema.Config()), &config))
	for name := range fields {
		if config.Properties[name] != nil {
			assert.NoError(t, checkConfig(text), where)
			return "config"
		}
	}
	return ""
}

// checkConfig is activities.LoadConfig without the TLS files, which an example only names.
func checkConfig(text string) error {
	doc, err := document.Parse([]byte(text))
	if err != nil {
		return err
	}
	var config activities.Config
	if err := doc.Decode(&config); err != nil {
		return err
	}
	return config.Validate()
}
