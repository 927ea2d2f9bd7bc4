package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/backups"
	"example.org/ums/cmd/umsd/internal/joining"
	"example.org/ums/cmd/umsd/internal/owner"
	"example.org/ums/cmd/umsd/internal/rollcall"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/salvage"
	"example.org/ums/ta/wire"
)

func (s *server) clusterCommand() *cobra.Command {
	running := rollcall.Commands(rollcall.Server{Shell: s.Shell, Dir: s.dir, Operate: s.operate})
	stopped := backups.SalvageCommand(backups.Server{Shell: s.Shell, Dir: s.dir, Settings: backupSettings, WithConsole: s.withSalvage})
	return cli.Group("cluster", "Run one server on several machines", append(slices.Concat(s.joiningCommands(), running), stopped)...)
}

// withSalvage is withConsole for a stopped node, of which only a backup can be made.
func (s *server) withSalvage(ctx context.Context, run func(context.Context, ta.Console) error) error {
	return owner.Unprivileged(func() error {
		config := salvage.Config{Dir: s.dir(), Warn: s.Warn}
		settings, err := s.ownSettings()
		if err == nil {
			config.Member, err = member.Read(s.dir())
		}
		if err == nil {
			config.Mesh, err = settings.mesh(s.dir(), config.Member)
		}
		if err == nil {
			err = salvage.Run(ctx, config, func(agent wire.Caller) error { return run(ctx, ta.Console{Caller: agent}) })
		}
		if errors.Is(err, member.ErrInUse) {
			return fmt.Errorf("%w; stop this node first or, while the cluster serves, use `umsd backup`", err)
		}
		return err
	})
}

func (s *server) joiningCommands() []*cobra.Command {
	view := func(read settings, err error) (joining.Settings, error) {
		return joining.Settings{
			Text: read.source.text, Domain: read.Domain.name, Address: read.Cluster.Address.text, Named: read.named(s.dir()),
			External: func() (*mesh.External, error) { return read.Cluster.external(s.dir()) },
		}, err
	}
	return joining.Commands(joining.Server{
		Shell: s.Shell, Dir: s.dir,
		Read: func() (joining.Settings, error) { return view(s.ownSettings()) },
		Parse: func(text string) (joining.Settings, error) {
			return view(parseSettings(filepath.Join(s.dir(), settingsFile), strings.NewReader(text)))
		},
		Template: func(name keys.Domain, listen, advertise string) (string, error) {
			var f founding
			if listen != "" {
				if err := f.listen.Set(listen); err != nil {
					return "", cli.Usagef("--listen: %w", err)
				}
			}
			if advertise != "" {
				if err := f.advertise.Set(advertise); err != nil {
					return "", cli.Usagef("--advertise: %w", err)
				}
			}
			return f.settingsText(name)
		},
	})
}
