package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/umsd/internal/owner"
)

// privileges has the commands that need more than the data directory.
var privileges = map[string]owner.Privilege{
	"umsd serve":           owner.LowPorts,
	"umsd user import":     owner.Files,
	"umsd backup":          owner.FilesHere,
	"umsd cluster salvage": owner.FilesHere,
	"umsd restore":         owner.Files,
}

// becomeOwner runs before every command.
func (s *server) becomeOwner(command *cobra.Command, _ []string) error {
	if command.CommandPath() == "umsd demo" {
		return nil // It has directories of its own.
	}
	return owner.Become(s.dir(), privileges[command.CommandPath()])
}

// ownSettings reads the settings for a command of the operator's, who may have left out sudo.
func (s *server) ownSettings() (settings, error) {
	read, err := readSettings(s.dir())
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; run this with sudo, and see that the file belongs to the owner of its directory", err)
	}
	return read, err
}
