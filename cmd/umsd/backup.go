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
	return backups.Settings{Domain: s.Domain.name, Headroom: int64(s.Headroom), Named: s.named(dir)}, err
}
