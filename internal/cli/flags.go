package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/spec"
)

// refuseEmptyFlags catches an unset shell variable: --until "" would turn a wait into a health check.
func refuseEmptyFlags(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		if strings.TrimSpace(flag.Value.String()) == "" || isList && len(list.GetSlice()) == 0 {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	return err
}

// pairs reads the values of a flag that is repeated with a name and a value. Errors
// do not repeat a value, which may be a secret.
func pairs(flag, separator string, values []string) (map[string]string, error) {
	if len(values) == 0 {
		return nil, nil
	}
	read := map[string]string{}
	for _, pair := range values {
		name, value, ok := strings.Cut(pair, separator)
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, usagef("--%s must be written NAME%sVALUE", flag, separator)
		}
		if _, twice := read[name]; twice {
			return nil, usagef("--%s: %q is given twice", flag, name)
		}
		read[name] = strings.TrimSpace(value)
	}
	return read, nil
}

// In a spec zero means "the default", so a flag refuses it.
var errNotPositive = errors.New("must be above 0; leave the flag out for the default")

// durationFlag reads a duration as specs do, days included.
type durationFlag spec.Duration

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0" // which help leaves out
	}
	return spec.Duration(*d).String()
}

func (d *durationFlag) Set(value string) error {
	if err := (*spec.Duration)(d).UnmarshalText([]byte(value)); err != nil {
		return err
	}
	if *d == 0 {
		return errNotPositive
	}
	return nil
}

// countFlag is a decimal number above zero.
type countFlag int

func (c *countFlag) Type() string { return "int" }

func (c *countFlag) String() string { return strconv.Itoa(int(*c)) }

func (c *countFlag) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil {
		return errors.New("must be a whole number")
	}
	if n <= 0 {
		return errNotPositive
	}
	*c = countFlag(n)
	return nil
}

// optionalBoolFlag sets a field for which false differs from unset.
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
