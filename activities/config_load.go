package activities

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

// LoadConfig reads and validates a YAML or JSON config file. Relative paths in
// it start from the file's folder. TLS files are read now, and no other secret
// until a request needs it.
func LoadConfig(path string) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, fmt.Errorf("config: %w", err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, fmt.Errorf("config: %w", err)
	}
	config, err := parseConfig(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	for _, c := range config.Credentials {
		for _, secret := range c.secrets() {
			secret.resolve(folder)
		}
		if c.refreshes() {
			c.OAuth2.RefreshToken.File = resolveFile(folder, c.OAuth2.RefreshToken.File)
		}
	}
	if config.Store.SQLite = resolveFile(folder, config.Store.SQLite); config.Store.Postgres != nil {
		config.Store.Postgres.resolve(folder)
	}
	for name, s := range config.Sinks {
		s.File = resolveFile(folder, s.File)
		resolveProgram(folder, s.Command)
		config.Sinks[name] = s
	}
	for i, listed := range config.Files {
		config.Files[i] = resolveFile(folder, listed)
	}
	for _, c := range config.Checks {
		resolveProgram(folder, c.Command)
	}
	for name, o := range config.Origins {
		o.TLS.CA, o.TLS.Cert, o.TLS.Key = resolveFile(folder, o.TLS.CA), resolveFile(folder, o.TLS.Cert), resolveFile(folder, o.TLS.Key)
		config.Origins[name] = o
	}
	if _, err := config.loadTLS(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func parseConfig(data []byte) (Config, error) {
	doc, err := document.Parse(data)
	if err != nil {
		return Config{}, err
	}
	var config Config
	if err := doc.Decode(&config); err != nil {
		return Config{}, err
	}
	if err := config.Validate(); err != nil {
		return Config{}, doc.Locate(err)
	}
	return config, nil
}

func (s *Secret) resolve(folder string) {
	s.File = resolveFile(folder, s.File)
	resolveProgram(folder, s.Command)
}

func resolveFile(folder, file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(folder, file)
}

// resolveProgram makes a command's path absolute. A bare name stays as it is, to be found in PATH.
func resolveProgram(folder string, command []string) {
	if len(command) > 0 && filepath.Base(command[0]) != command[0] {
		command[0] = resolveFile(folder, command[0])
	}
}
