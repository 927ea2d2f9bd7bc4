// Package joining has the commands that make nodes: cluster init, link and join.
package joining

import (
	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/cmd/umsd/internal/sheet"
)

// Commands has the one method that returns them all.
type Commands struct{ *server.Server }

// All returns the three.
func (s Commands) All() []*cobra.Command {
	return []*cobra.Command{s.initCommand(), s.linkCommand(), s.joinCommand()}
}

// addresses are the flags that say where a node is.
type addresses struct{ name, listen string }

func (a *addresses) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.name, "cluster", "", "the `HOST:PORT` at which the other nodes reach this one, and its name for good")
	command.Flags().StringVar(&a.listen, "cluster-listen", "", "the `HOST:PORT` to listen on for them, if that differs, as behind NAT")
}

func (a *addresses) settings() ([]sheet.Setting, error) {
	if a.name == "" {
		return nil, cli.Usagef("a node needs the address at which the others reach it, as in --cluster 10.0.0.1:4643")
	}
	var err error
	if a.name, err = settings.NodeName(a.name); err != nil {
		return nil, cli.Usagef("--cluster: %w", err)
	}
	all := []sheet.Setting{{Section: "cluster", Name: "address", Value: a.name}}
	if a.listen != "" {
		all = append(all, sheet.Setting{Section: "cluster", Name: "listen", Value: a.listen})
	}
	return all, nil
}
