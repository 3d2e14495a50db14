package connect

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

var (
	// A plain name is in lower case, because some file systems ignore case.
	plainName      = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,63}$`)
	notInPlainName = regexp.MustCompile(`[^a-z0-9]+`)
)

// WatchStateDir returns the state directory of a foreground watch that was given none.
func WatchStateDir(id string) (string, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) { // The XDG standard treats a relative path as unset.
		home, err := os.UserHomeDir()
		if err != nil {
			return "", exit.Usagef("a watch needs a folder for its state, but %w; give --state DIR", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(base, "pollkeeper", folderName(id)), nil
}

// folderName gives each ID a folder of its own. A hashed name has an underscore, so it never equals a plain one.
func folderName(id string) string {
	if plainName.MatchString(id) {
		return id
	}
	hint := strings.Trim(notInPlainName.ReplaceAllString(strings.ToLower(id), "-"), "-")
	hash := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%.40s_%x", hint, hash[:8])
}
