// Package cli is what ums and umsd have in common as command lines: exit codes,
// the two forms of output, prompts, and keeping other people's text harmless.
package cli

import (
	"cmp"
	"context"
	"errors"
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

// Main runs the command that the arguments name, and returns the exit code.
func Main(build func(*Shell) *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	shell := &Shell{Out: os.Stdout, Err: os.Stderr, ctx: ctx}
	return shell.run(build, os.Args[1:])
}

func (s *Shell) run(build func(*Shell) *cobra.Command, args []string) int {
	ran := false
	root := s.Root(build)
	if columns := Columns(s.Out); columns > 0 {
		fitHelp(root, columns)
	}
	walk(root, func(command *cobra.Command) {
		if run := command.RunE; run != nil {
			command.RunE = func(c *cobra.Command, args []string) error { ran = true; return run(c, args) }
		}
	})
	root.SetArgs(args)
	command, err := root.ExecuteContextC(s.ctx)
	_, usage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case usage || !ran:
		s.report(err)
		s.Notef("Try `%s --help`.", command.CommandPath())
		return exitUsage
	case s.ctx.Err() != nil:
		err = s.interruption(err)
	}
	s.report(err)
	return exitFailed
}

// Root builds a program's commands, and gives them what all have.
func (s *Shell) Root(build func(*Shell) *cobra.Command) *cobra.Command {
	root := build(s)
	s.Name = root.Name()
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.PersistentFlags().BoolVar(&s.JSON, "json", false, "print one JSON object a line")
	root.PersistentFlags().BoolVarP(&s.Yes, "yes", "y", false, "do what cannot be undone without asking")
	root.SetFlagErrorFunc(explainFlag)
	root.InitDefaultCompletionCmd()
	root.AddCommand(outlineCommand())
	root.SetHelpCommand(&cobra.Command{Use: "help [COMMAND]", Short: "Explain a command", RunE: func(_ *cobra.Command, args []string) error {
		command, rest, err := root.Find(args)
		if err != nil || len(rest) > 0 {
			return needSubcommand(command, rest)
		}
		command.InitDefaultHelpFlag()
		return command.Help()
	}})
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

// released is the version that the linker writes into a release.
var released string

func version() string {
	if released != "" {
		return released
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return "(unknown)"
}
