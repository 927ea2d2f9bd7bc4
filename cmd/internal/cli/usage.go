package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageError is a command line that makes no sense.
type usageError struct{ error }

// Usagef returns an error that makes the program exit 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Args accepts from least to most arguments; most is unbounded if negative.
func Args(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		usage := command.Parent().CommandPath() + " " + command.Use
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; the form is `%s`", usage)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%.40q is one argument too many; the form is `%s`", args[most], usage)
		}
		return nil
	}
}

func needSubcommand(group *cobra.Command, args []string) error {
	var names []string
	for _, child := range group.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	if len(args) == 0 {
		return Usagef("say what to do: %s", strings.Join(names, ", "))
	}
	if near := nearest(args[0], names); len(near) > 0 {
		return Usagef("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return Usagef("there is no command %q; there are %s", args[0], strings.Join(names, ", "))
}

// explainFlag names a flag that is wrong, and the one that may have been meant.
func explainFlag(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if kind := invalid.GetFlag().Value.Type(); kind == "int" || kind == "uint" || kind == "bool" {
			return fmt.Errorf("--%s cannot be %.40q", invalid.GetFlag().Name, invalid.GetValue())
		}
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if near := nearest(unknown.GetSpecifiedName(), names); len(near) > 0 {
		return fmt.Errorf("there is no flag --%s; did you mean --%s?", unknown.GetSpecifiedName(), strings.Join(near, " or --"))
	}
	return fmt.Errorf("there is no flag --%s", unknown.GetSpecifiedName())
}

// nearest returns the names that start with what was typed, or are a slip or
// two away from it. Cobra can tell that of commands only.
func nearest(typed string, names []string) []string {
	all := &cobra.Command{SuggestionsMinimumDistance: 2}
	for _, name := range names {
		all.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	return all.SuggestionsFor(typed)
}
