package document_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

func FuzzTextSurvivesJSON(f *testing.F) {
	f.Add("name", "on")
	f.Add("<<", "null")
	f.Add("a.b", "\u2028\U0001F600\x00")
	f.Fuzz(func(t *testing.T, name, value string) {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return
		}
		type labelled struct {
			Labels map[string]string `json:"labels"`
		}
		want, got := labelled{map[string]string{name: value}}, labelled{}
		data, err := json.Marshal(want)
		require.NoError(t, err)
		doc, err := document.Parse(data)
		require.NoError(t, err)
		require.NoError(t, doc.Decode(&got))
		require.Equal(t, want, got)
	})
}
