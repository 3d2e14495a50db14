package inbox

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestLineReadsAsTheEventDoes(t *testing.T) {
	for _, text := range []string{"", "plain", `a"b\c`, "line\nbreak\x00\x7f", "<é😀\u2028>", "bad\xffbyte"} {
		for _, item := range []json.RawMessage{nil, []byte(`"a\nb"`), []byte("{\n\"n\": 1\n}")} {
			event := spec.Event{ID: "e-1", Watch: text, Key: text, Change: spec.ChangeNew, SeenAt: time.UnixMilli(1500).UTC(), Item: item}
			want, err := json.Marshal(event)
			require.NoError(t, err)
			line := string(AppendLine(nil, event))
			assert.JSONEq(t, string(want), line)
			assert.Equal(t, len(line)-1, strings.IndexByte(line, '\n'))
			assert.True(t, strings.HasPrefix(line, LineStart+"e-1"+LineWatch), line)
		}
	}
}
