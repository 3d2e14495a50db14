package activities

import (
	"context"
	"regexp"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// Secret says where a secret comes from. Set exactly one field. The value is one
// line of text; a trailing newline and a BOM are dropped.
type Secret struct {
	// Env names an environment variable of the worker.
	Env string `json:"env,omitempty"`
	// File is read for each request, so it can be replaced while the worker runs.
	File string `json:"file,omitempty"`
	// Command is a program and its arguments, run without a shell for 30 seconds
	// at most. What it prints is used for 5 minutes, or until a 401.
	Command []string `json:"command,omitempty"`
	// Func is called for each request, concurrently, so it should keep its own
	// cache. An error is retried; its text is not shown, as it may hold a secret.
	Func func(context.Context) (string, error) `json:"-"`
}

var envName = regexp.MustCompile(`^[\w.-]+$`)

func (s *Secret) build(path string) (credential.Secret, error) {
	var secrets []credential.Secret
	if s.Env != "" {
		if !envName.MatchString(s.Env) {
			return nil, document.Errorf(path+".env", "must be a variable's name, such as CI_TOKEN, with no $ or value")
		}
		secrets = append(secrets, credential.Env(s.Env))
	}
	if s.File != "" {
		secrets = append(secrets, credential.File(s.File))
	}
	if len(s.Command) > 0 {
		if s.Command[0] == "" {
			return nil, document.Errorf(path+".command", "must start with a program, such as [gh, auth, token]")
		}
		secrets = append(secrets, credential.Command(s.Command))
	}
	if s.Func != nil {
		secrets = append(secrets, credential.Func(s.Func))
	}
	if len(secrets) != 1 {
		return nil, document.Errorf(path, "set exactly one of env, file and command (or, in Go, Func)")
	}
	return secrets[0], nil
}
