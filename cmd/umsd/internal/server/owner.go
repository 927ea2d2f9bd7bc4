package server

import (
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
func (s *Server) becomeOwner(command *cobra.Command, _ []string) error {
	if command.CommandPath() == "umsd demo" {
		return nil // It has directories of its own.
	}
	return owner.Become(s.Dir(), privileges[command.CommandPath()])
}
