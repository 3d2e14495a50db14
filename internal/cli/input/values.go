// Package input turns flags, files and standard input into specs, configs and items. It never reaches Temporal.
package input

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Labels reads the values of a repeated --label flag.
func Labels(values []string) (map[string]string, error) { return pairs("label", "=", values) }

// pairs reads a flag that is repeated with a name and a value. Its errors leave the value out, as it may be a secret.
func pairs(flag, separator string, values []string) (map[string]string, error) {
	if len(values) == 0 {
		return nil, nil
	}
	read := map[string]string{}
	for _, pair := range values {
		name, value, ok := strings.Cut(pair, separator)
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, exit.Usagef("--%s must be written NAME%sVALUE", flag, separator)
		}
		if _, twice := read[name]; twice {
			return nil, exit.Usagef("--%s: %q is given twice", flag, name)
		}
		read[name] = strings.TrimSpace(value)
	}
	return read, nil
}

// In a spec zero means "the default", so a flag refuses it.
var errNotPositive = errors.New("must be above 0; leave the flag out for the default")

// Duration is a flag that reads a duration as specs do, days included.
type Duration spec.Duration

// Type implements [pflag.Value].
func (d *Duration) Type() string { return "duration" }

func (d *Duration) String() string {
	if *d == 0 {
		return "0" // The help leaves out a default of "0".
	}
	return spec.Duration(*d).String()
}

// Set implements [pflag.Value].
func (d *Duration) Set(value string) error {
	if err := (*spec.Duration)(d).UnmarshalText([]byte(value)); err != nil {
		return err
	}
	if *d == 0 {
		return errNotPositive
	}
	return nil
}

// Since is a flag that takes an RFC 3339 time, or a duration before now.
type Since struct{ Time time.Time }

// Type implements [pflag.Value].
func (s *Since) Type() string { return "time" }

func (s *Since) String() string {
	if s.Time.IsZero() {
		return ""
	}
	return s.Time.Format(time.RFC3339)
}

// Set implements [pflag.Value].
func (s *Since) Set(value string) error {
	var ago Duration
	now := time.Now()
	switch {
	case ago.Set(value) == nil && ago > 0:
		s.Time = now.Add(-time.Duration(ago))
	case s.Time.UnmarshalText([]byte(value)) != nil:
		return errors.New("must be a duration such as 24h or 7d, or a time such as 2026-01-31T09:00:00Z")
	case s.Time.After(now):
		return errors.New("is in the future")
	}
	return nil
}

// Count is a flag that takes a decimal number above zero.
type Count int

// Type implements [pflag.Value].
func (c *Count) Type() string { return "int" }

func (c *Count) String() string { return strconv.Itoa(int(*c)) }

// Set implements [pflag.Value].
func (c *Count) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil {
		return errors.New("must be a whole number")
	}
	if n <= 0 {
		return errNotPositive
	}
	*c = Count(n)
	return nil
}

// optionalBoolFlag sets a field in which false means something other than unset.
type optionalBoolFlag struct{ field **bool }

func (f optionalBoolFlag) Type() string { return "bool" }

func (f optionalBoolFlag) IsBoolFlag() bool { return true }

func (f optionalBoolFlag) String() string { return strconv.FormatBool(*f.field != nil && **f.field) }

func (f optionalBoolFlag) Set(value string) error {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return errors.New("must be true or false")
	}
	*f.field = &on
	return nil
}
