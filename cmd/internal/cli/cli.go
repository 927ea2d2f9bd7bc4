// Package cli is what ums and umsd have in common as command lines: exit codes,
// the two forms of output, prompts, and keeping other people's text harmless.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes besides success.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Shell is a program's surroundings.
type Shell struct {
	Name string
	// JSON and Yes are the flags that every command takes.
	JSON, Yes bool
	// Out is for results; Err is for progress, warnings and logs.
	Out, Err *os.File

	ctx context.Context // ends on SIGINT or SIGTERM
	in  io.Reader       // standard input, once it has been asked for
}

// usageError is a command line that makes no sense.
type usageError struct{ error }

// Usagef returns an error that makes the program exit 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command that the arguments name, and returns the exit code.
func Main(build func(*Shell) *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	shell := &Shell{Out: os.Stdout, Err: os.Stderr, ctx: ctx}
	ran := false
	root := shell.Root(build)
	walk(root, func(command *cobra.Command) {
		if run := command.RunE; run != nil {
			command.RunE = func(c *cobra.Command, args []string) error { ran = true; return run(c, args) }
		}
	})
	command, err := root.ExecuteContextC(ctx)
	_, usage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case usage || !ran:
		shell.report(err)
		shell.Notef("Try `%s --help`.", command.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	shell.report(err)
	return exitFailed
}

// Root builds a program's commands, and gives them what all have.
func (s *Shell) Root(build func(*Shell) *cobra.Command) *cobra.Command {
	root := build(s)
	s.Name = root.Name()
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.PersistentFlags().BoolVar(&s.JSON, "json", false, "print one JSON object a line")
	root.PersistentFlags().BoolVarP(&s.Yes, "yes", "y", false, "do what cannot be undone without asking")
	root.InitDefaultCompletionCmd()
	walk(root, func(command *cobra.Command) {
		if command.RunE == nil {
			command.Args, command.RunE = cobra.ArbitraryArgs, needSubcommand
		}
	})
	return root
}

func walk(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		walk(child, visit)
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
	group.SuggestionsMinimumDistance = 2
	if near := group.SuggestionsFor(args[0]); len(near) > 0 {
		return Usagef("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return Usagef("there is no command %q; there are %s", args[0], strings.Join(names, ", "))
}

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

// Group returns a command that only holds others.
func Group(name, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short}
	var examples []string
	for _, child := range children {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	group.Example = strings.Join(examples, "\n")
	group.AddCommand(children...)
	return group
}

func (s *Shell) report(err error) {
	for line := range strings.Lines(err.Error()) {
		s.Notef("%s: %s", s.Name, strings.TrimSuffix(line, "\n"))
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return "(unknown)"
}
