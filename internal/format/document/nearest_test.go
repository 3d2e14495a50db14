package document_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

func TestANameIsSuggestedOnlyIfItIsClose(t *testing.T) {
	names := strings.Fields("json gitea tenant301 timeout credential ci wait post v once s3")
	for typed, want := range map[string]string{
		"jsno": "json", "JSON": "json", "wiat": "wait", "timeuot": "timeout", "time-out": "timeout", "credentails": "credential",
		"cred": "credential", "cj": "ci", "tennant301": "tenant301",
		"gone": "", "tenant302": "", "s4": "", "stop": "", "x": "", "since": "", "cr2": "", "": "", "interval": "",
	} {
		assert.Equal(t, want, document.Nearest(typed, names), typed)
	}
	assert.Equal(t, `; did you mean "json"?`, document.DidYouMean("jsn", names))
	assert.EqualError(t, document.OneOf("format", "parquet", "json", "text"), `format: "parquet" is not one of json, text`)
}
