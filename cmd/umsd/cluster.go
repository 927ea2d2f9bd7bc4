package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/joining"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
)

func (s *server) clusterCommand() *cobra.Command {
	return cli.Group("cluster", "Run one server on several machines", s.joiningCommands()...)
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
