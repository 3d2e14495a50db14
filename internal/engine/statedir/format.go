package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const formatVersion = 1

type format struct {
	Version int    `json:"version"`
	Schema  string `json:"sqlite_schema"`
}

// checkFormat reports whether the directory has a format file, and fails if
// this build cannot use what is there. It writes nothing.
func checkFormat(dir, schema string) (recorded bool, err error) {
	// The format file is written first, so it is read second. Otherwise a directory that is being set up could seem damaged.
	_, databaseErr := os.Stat(filepath.Join(dir, databaseFile))
	data, err := os.ReadFile(filepath.Join(dir, formatFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) && databaseErr == nil:
		return false, fmt.Errorf("it has a %s but no %s; restore that file or use another directory", databaseFile, formatFile)
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	var found format
	switch err := json.Unmarshal(data, &found); {
	case found.Version > formatVersion:
		return true, fmt.Errorf("a newer Pollkeeper wrote it (format %d, this build reads %d); upgrade, or use another directory", found.Version, formatVersion)
	case err != nil || found.Version < 1:
		return true, fmt.Errorf("its %s is damaged or is not Pollkeeper's; restore that file or use another directory", formatFile)
	case found.Schema != schema:
		return true, fmt.Errorf("its database has schema %q and this build needs %q; finish its work with the Pollkeeper that wrote it, or use another directory", found.Schema, schema)
	}
	return true, nil
}

func writeFormat(dir, schema string) error {
	data, _ := json.Marshal(format{Version: formatVersion, Schema: schema}) // It holds only a number and text, so this cannot fail.
	return writeAtomically(filepath.Join(dir, formatFile), append(data, '\n'))
}
