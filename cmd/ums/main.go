// Command ums is the user agent on the command line.
package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/account"
	"example.org/ums/cmd/ums/internal/aliases"
	"example.org/ums/cmd/ums/internal/asking"
	"example.org/ums/cmd/ums/internal/bridge"
	"example.org/ums/cmd/ums/internal/chat"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/cmd/ums/internal/directory"
	"example.org/ums/cmd/ums/internal/lists"
	"example.org/ums/cmd/ums/internal/mail"
	"example.org/ums/cmd/ums/internal/routing"
	"example.org/ums/cmd/ums/internal/sending"
	"example.org/ums/cmd/ums/internal/targets"
	"example.org/ums/cmd/ums/internal/watches"
)

func main() {
	os.Args = asInvoked(os.Args)
	os.Exit(cli.Main(commands))
}

// asInvoked turns a call through a link named sendmail into `ums sendmail`.
func asInvoked(args []string) []string {
	if strings.TrimSuffix(filepath.Base(args[0]), ".exe") == "sendmail" {
		return slices.Insert(args, 1, "sendmail")
	}
	return args
}

func commands(shell *cli.Shell) *cobra.Command {
	c := &client.Client{Shell: shell}
	root := &cobra.Command{
		Use:   "ums",
		Short: "Sealed mail, from the command line",
		Long: `ums sends and reads mail that no server can read.

TO is an address, the name of one of your targets, or an invite. ID is any unique start of a
message's id. A "-" in place of a link reads it from standard input. Results go to standard
output, and progress to standard error. It exits 0 when done, 1 on failure and 2 on wrong usage.
A keyring's passphrase is asked for, or taken from $UMS_PASSPHRASE.`,
		Example: `  ums join ums-join-...
  ums send bob@b.example -s Lunch -m "Noon?" -a menu.pdf
  ums ls
  ums read 3fq2`,
	}
	c.AddFlags(root)
	section := func(title string, members ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, member := range members {
			member.GroupID = title
		}
		root.AddCommand(members...)
	}
	var (
		a = account.Commands{Client: c}
		s = sending.Commands{Client: c}
		m = mail.Commands{Client: c}
		t = targets.Commands{Client: c}
		b = bridge.Commands{Client: c}
		q = asking.Commands{Client: c}
		r = routing.Commands{Client: c}
	)
	cobra.EnableCommandSorting = false
	section("Your account", a.Join(), a.Recover(), a.Device(), a.Account(), a.Passphrase(), a.Move())
	section("Sending", s.Send(), s.Reply(), s.Forward(), s.Outbox(), s.Sync())
	section("Reading", chat.Command(c), m.Ls(), m.Search(), m.Read(), m.Tail(), m.Folders(), m.Mv(), m.Flag(), m.Rm(), t.Retract())
	section("People and targets", a.Contact(), t.New(), t.Invite(), t.Accept(), t.Targets(), t.Info(), t.Set(), t.Leave(), t.Close(), t.Destroy())
	section("Members", t.Kick(), t.Rotate(), t.Transfer(), lists.Commands{Client: c}.List())
	section("Digests and presence", t.Follow(), t.Unfollow(), t.Who(), t.Presence())
	section("Asking and offering", q.Ask(), q.Get(), q.Offer())
	section("Watches", watches.Commands{Client: c}.Watch())
	section("Events", r.Pub(), r.Sub())
	section("The directory", t.FindTargets(), aliases.Commands{Client: c}.Alias(), directory.Commands{Client: c}.Dir())
	section("Scripts and providers", t.Hook())
	section("Other mail programs", b.Bridge(), b.Password(), s.Sendmail())
	section("Moving in and out", m.Import(), m.Export())
	return root
}
