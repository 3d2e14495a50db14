package text_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

func TestLineLeavesNothingForATerminalToObey(t *testing.T) {
	for input, want := range map[string]string{
		"café 完了":           "café 完了",
		"a\r\nb\tc\u2028d":  "a  b c d",
		"\x1b[2J\a\u009b1m": "\ufffd[2J\ufffd\ufffd1m",
		"\u202edessap":      "\ufffddessap",
		"caf\xe9":           "caf\ufffd",
	} {
		assert.Equal(t, want, text.Line(input))
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	assert.Equal(t, "café", text.Clip("café", 5))
	assert.Equal(t, "caf…", text.Clip("café", 4))
	assert.Equal(t, "a b…", text.Clip("a\nbcd", 3))
}
