package compat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/cli"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
)

// programFacts lists the commands of the three programs, each set up as its main function does it.
func programFacts() []string {
	noEngine := func(context.Context, connect.EngineOptions) (connect.Engine, error) {
		return nil, errors.ErrUnsupported
	}
	return slices.Concat(
		commandFacts("pollkeeper", cli.Commands(cli.Program{StartEngine: noEngine})),
		commandFacts("worker", cli.Commands(cli.Program{DefaultCommand: "worker"})),
		commandFacts("starter", cli.Commands(cli.Program{})),
	)
}

// commandFacts lists a command, its flags and the commands below it. The path is what a user types.
func commandFacts(path string, command *cobra.Command) []string {
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	facts := []string{path}
	describe := func(flag *pflag.Flag) {
		name := path + " --" + flag.Name
		fact := fmt.Sprintf("%s %s, default %q", name, flag.Value.Type(), flag.DefValue)
		if flag.NoOptDefVal != "" {
			fact += fmt.Sprintf(", alone %q", flag.NoOptDefVal)
		}
		if _, required := flag.Annotations[cobra.BashCompOneRequiredFlag]; required {
			facts[0] += " needs --" + flag.Name
		}
		facts = append(facts, fact)
		if flag.Shorthand != "" {
			facts = append(facts, name+" is -"+flag.Shorthand)
		}
	}
	command.LocalFlags().VisitAll(describe)
	command.InheritedFlags().VisitAll(describe)
	for _, child := range command.Commands() {
		for _, name := range append([]string{child.Name()}, child.Aliases...) {
			facts = append(facts, commandFacts(path+" "+name, child)...)
		}
	}
	return facts
}

func TestWhichChangesToFlagsAreBreaks(t *testing.T) {
	facts := func(change func(wait *cobra.Command)) []string {
		root, wait := &cobra.Command{Use: "p"}, &cobra.Command{Use: "wait URL"}
		root.AddCommand(wait)
		wait.Flags().IntP("tries", "t", 3, "")
		wait.Flags().String("id", "", "")
		change(wait)
		return commandFacts("p", root)
	}
	saved := facts(func(*cobra.Command) {})
	for name, test := range map[string]struct {
		change func(*cobra.Command)
		breaks string
	}{
		"a new flag":               {func(c *cobra.Command) { c.Flags().Bool("json", false, "") }, ""},
		"a new command":            {func(c *cobra.Command) { c.Root().AddCommand(&cobra.Command{Use: "watch"}) }, ""},
		"a new shorthand":          {func(c *cobra.Command) { c.Flag("id").Shorthand = "i" }, ""},
		"the old name as an alias": {func(c *cobra.Command) { c.Use, c.Aliases = "await", []string{"wait"} }, ""},
		"a renamed command":        {func(c *cobra.Command) { c.Use = "await" }, "p wait"},
		"a renamed flag":           {func(c *cobra.Command) { c.Flag("id").Name = "name" }, `p wait --id string, default ""`},
		"a lost shorthand":         {func(c *cobra.Command) { c.Flag("tries").Shorthand = "" }, "p wait --tries is -t"},
		"another default":          {func(c *cobra.Command) { c.Flag("tries").DefValue = "4" }, `p wait --tries int, default "3"`},
		"another type":             {func(c *cobra.Command) { c.Flag("id").Value = c.Flag("tries").Value }, `p wait --id string, default ""`},
		"a value made optional":    {func(c *cobra.Command) { c.Flag("id").NoOptDefVal = "x" }, `p wait --id string, default ""`},
		"a flag made required":     {func(c *cobra.Command) { assert.NoError(t, c.MarkFlagRequired("id")) }, "p wait"},
	} {
		if breaks := lost(saved, facts(test.change)); test.breaks == "" {
			assert.Empty(t, breaks, name)
		} else {
			assert.Contains(t, breaks, "lost: "+test.breaks, name)
		}
	}
}
