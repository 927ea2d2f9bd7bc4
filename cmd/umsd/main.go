// Command umsd is the target agent: the server that an organisation runs.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/addresses"
	"example.org/ums/cmd/umsd/internal/checkup"
	"example.org/ums/cmd/umsd/internal/cockpit"
	"example.org/ums/cmd/umsd/internal/demo"
	"example.org/ums/cmd/umsd/internal/founding"
	"example.org/ums/cmd/umsd/internal/joining"
	"example.org/ums/cmd/umsd/internal/peers"
	"example.org/ums/cmd/umsd/internal/queue"
	"example.org/ums/cmd/umsd/internal/rollcall"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/service"
	"example.org/ums/cmd/umsd/internal/status"
	"example.org/ums/cmd/umsd/internal/upkeep"
	"example.org/ums/cmd/umsd/internal/users"
	"example.org/ums/cmd/umsd/internal/zone"
)

func main() {
	tuneRuntime()
	os.Exit(cli.Main(commands))
}

func commands(shell *cli.Shell) *cobra.Command {
	s := &server.Server{Shell: shell}
	root := &cobra.Command{
		Use:   "umsd",
		Short: "The ums server, which stores and delivers mail that it cannot read",
		Long: `umsd is an organisation's ums server. It stores and delivers mail that it cannot read.

Results go to standard output, and logs to standard error. It exits 0 when done, 1 on failure
and 2 on wrong usage. The commands that manage a server work whether or not it is running.
Started by root, it becomes the user who owns the data directory, so that sudo leaves no file
there that the service cannot open.`,
		Example: `  umsd demo
  umsd --data /srv/ums init --domain example.org
  umsd --data /srv/ums serve`,
	}
	s.AddFlags(root)
	var (
		p = peers.Commands{Server: s}
		a = addresses.Commands{Server: s}
		q = queue.Commands{Server: s}
		u = upkeep.Commands{Server: s}
	)
	cobra.EnableCommandSorting = false
	nodes := append(joining.Commands{Server: s}.All(), rollcall.Commands{Server: s}.All()...)
	root.AddCommand(
		founding.Commands{Server: s}.Init(), service.Commands{Server: s}.Serve(), demo.Commands{Server: s}.Demo(),
		p.Link(), p.Peer(),
		users.Commands{Server: s}.User(), a.Address(), a.Alias(), a.List(), a.Domain(), zone.Commands{Server: s}.DNS(),
		status.Commands{Server: s}.Status(), q.Queue(), q.Trace(), checkup.Commands{Server: s}.Doctor(), cockpit.Command(s),
		u.Check(), u.Backup(), u.Restore(), u.Compact(),
		cli.Group("cluster", "Run one server on several machines", append(nodes, u.Salvage())...),
	)
	return root
}
