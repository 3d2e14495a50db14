package foreground

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestReceiptFileIsReplacedThroughALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("receipt.json", []byte("old"), 0o600))
	require.NoError(t, os.Symlink("receipt.json", "link"))
	require.NoError(t, ReceiptFlags{File: "link"}.Check())
	require.NoError(t, writeReceipt("link", spec.Receipt{ID: "w"}))

	data, err := os.ReadFile("receipt.json")
	require.NoError(t, err)
	var receipt spec.Receipt
	require.NoError(t, json.Unmarshal(data, &receipt))
	assert.Equal(t, "w", receipt.ID)
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"link", "receipt.json"}, left)
}
