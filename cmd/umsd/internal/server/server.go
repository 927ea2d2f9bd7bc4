// Package server has what the commands of umsd share: the data directory, its settings,
// and the way to its agent, whether that is running or not.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/owner"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

const defaultData = "/var/lib/ums"

// Server is the one that a command is about.
type Server struct {
	*cli.Shell
	dataFlag string
}

// AddFlags gives the root command --data, and has every command run as that directory's owner.
func (s *Server) AddFlags(root *cobra.Command) {
	root.PersistentFlags().StringVar(&s.dataFlag, "data", "", "the data `directory` (default $UMSD_DATA, or "+defaultData+")")
	root.PersistentPreRunE = s.becomeOwner
}

// Dir returns the data directory.
func (s *Server) Dir() string { return cmp.Or(s.dataFlag, os.Getenv("UMSD_DATA"), defaultData) }

// Operate makes a command of what the operator asks of the agent.
func (s *Server) Operate(run func(ctx context.Context, agent wire.Caller, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return s.WithConsole(command.Context(), func(ctx context.Context, console ta.Console) error { return run(ctx, console, args) })
	}
}

// WithConsole reaches the agent for as long as run takes.
func (s *Server) WithConsole(ctx context.Context, run func(context.Context, ta.Console) error) error {
	settings, err := s.Settings()
	if err != nil {
		return err
	}
	config, err := settings.Agent(s.Dir())
	if err != nil {
		return err
	}
	config.Log = s.Logger(slog.LevelError)
	return owner.Unprivileged(func() error {
		console, err := ta.OpenConsole(ctx, config)
		if err != nil {
			return err
		}
		return errors.Join(run(ctx, console), console.Close())
	})
}

// Pages gathers a listing that comes in pages, each after the last of the one before.
func Pages[P, T any](ctx context.Context, agent wire.Caller, op wire.Op[P, []T], place func(T) P) ([]T, error) {
	var all []T
	err := steward.Visit(ctx, agent, op, func(thing T) P {
		all = append(all, thing)
		return place(thing)
	})
	return all, err
}

// Settings reads the settings for a command of the operator's, who may have left out sudo.
func (s *Server) Settings() (settings.Settings, error) {
	read, err := settings.Read(s.Dir())
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; run this with sudo, and see that the file belongs to the owner of its directory", err)
	}
	return read, err
}
