package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/document"
	"github.com/pollkeeper/pollkeeper/spec"
)

func noSuchCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	if args[0] == "dev" || args[0] == "demo" {
		return fmt.Errorf("%s needs the engine, which only cmd/pollkeeper has", args[0])
	}
	return fmt.Errorf("unknown command %q; did you mean %q?", args[0], document.Nearest(args[0], names))
}

func explainFlagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	// After a misspelt command, the flag is not what is wrong.
	if args := command.Flags().Args(); command.HasSubCommands() && len(args) > 0 {
		return noSuchCommand(command, args)
	}
	if command.HasSubCommands() {
		return fmt.Errorf("%w; flags go after a command", err)
	}
	typed := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed, _, _ = strings.Cut(letters, "=")
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return fmt.Errorf("%w; did you mean --%s?", err, document.Nearest(typed, names))
}

// oneArgument takes exactly one argument, which is not empty.
func oneArgument(name string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("%s takes one %s, but got %d arguments; quote a value that has spaces", command.Name(), name, len(args))
		}
		if len(args) == 0 || args[0] == "" {
			return fmt.Errorf("%s needs one %s", command.Name(), name)
		}
		return nil
	}
}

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

func (c *countFlag) Type() string   { return "int" }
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
