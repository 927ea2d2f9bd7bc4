package main

import (
	"github.com/spf13/cobra"

	"example.org/ums/cmd/umsd/internal/backups"
)

func (s *server) backupCommands() []*cobra.Command {
	return backups.Commands(backups.Server{Shell: s.Shell, Dir: s.dir, Settings: backupSettings, WithConsole: s.withConsole, ReadPhrase: s.readPhrase})
}

func backupSettings(dir string) (backups.Settings, error) {
	s, err := readSettings(dir)
	found := backups.Settings{Domain: s.Domain.name, Headroom: int64(s.Headroom)}
	for _, named := range []string{s.TLS.CertFile, s.TLS.KeyFile, s.Smarthost.PasswordFile, s.Discovery.CAFile} {
		if named != "" {
			found.Named = append(found.Named, within(dir, named))
		}
	}
	return found, err
}
