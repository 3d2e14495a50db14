package cli

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// Lower case only, as some file systems ignore case.
	plainName      = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,63}$`)
	notInPlainName = regexp.MustCompile(`[^a-z0-9]+`)
)

// watchHome is the state directory of a foreground watch that was given none.
func watchHome(id string) (string, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) { // the XDG rule: a relative path counts as unset
		home, err := os.UserHomeDir()
		if err != nil {
			return "", usagef("a watch needs a folder for its state, but %w; give --state DIR", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(base, "pollkeeper", folderName(id)), nil
}

// folderName gives each ID a folder of its own. No plain name has an underscore.
func folderName(id string) string {
	if plainName.MatchString(id) {
		return id
	}
	hint := strings.Trim(notInPlainName.ReplaceAllString(strings.ToLower(id), "-"), "-")
	hash := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%.40s_%x", hint, hash[:8])
}
