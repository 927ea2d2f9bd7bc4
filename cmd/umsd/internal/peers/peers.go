// Package peers has the commands by which servers come to know each other: link and peer.
package peers

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Commands has a method for each, which returns it.
type Commands struct{ *server.Server }

type linkResult struct {
	Link      string      `json:"link"`
	Domain    keys.Domain `json:"domain"`
	Key       string      `json:"key"`
	Endpoints []string    `json:"endpoints"`
}

func showLink(l wire.PeerLink) linkResult {
	return linkResult{l.Link(), l.Domain, l.Key.String(), l.Endpoints}
}

// Link returns `umsd link`.
func (s Commands) Link() *cobra.Command {
	return &cobra.Command{
		Use:     "link",
		Short:   "Print this server's peer link",
		Long:    "Prints this server's peer link: its domain, addresses and key. It is no secret. Other operators\nneed it for `umsd peer add`, and your users for `ums recover`.",
		Example: "  umsd link",
		Args:    cli.Args(0, 0),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			overview, err := wire.Report.Call(ctx, agent, wire.Nothing{})
			if err != nil {
				return err
			}
			if err := overview.Link.Check(); err != nil {
				return fmt.Errorf("%w; set advertise in %s", err, settings.File)
			}
			return cli.Print(s.Shell, showLink(overview.Link), overview.Link.Link())
		}),
	}
}

// Peer returns `umsd peer`.
func (s Commands) Peer() *cobra.Command {
	return cli.Group("peer", "Manage the other servers that this one talks to",
		s.addPeerCommand(),
		&cobra.Command{
			Use: "ls", Short: "List the servers that this one knows", Example: "  umsd peer ls",
			Long: `Lists the servers that this one knows, with what it has measured of each since it started: round
trip, speed, requests in flight and in all, failed requests, and chunks with wrong bytes.

SOURCE says whose word its key is: link, dns, or tree. A mere member is in the tree, and its name
has not been believed for mail. TREE says behind which neighbour a member is, or that it is away.`,
			Args: cli.Args(0, 0), RunE: s.Operate(s.listPeers),
		},
		&cobra.Command{
			Use:     "block DOMAIN",
			Short:   "Refuse all traffic with a domain",
			Long:    "Refuses all traffic with a domain, and forgets its link. What is queued for it fails, and\nits senders are told. Plain internet mail from or to the domain is not blocked.",
			Example: "  umsd peer block spam.example",
			Args:    cli.Args(1, 1), RunE: s.Operate(s.blockPeer),
		},
		&cobra.Command{
			Use:     "rm DOMAIN",
			Short:   "Forget a domain's link or block",
			Long:    "Forgets a domain's link or block. It can still be found through DNS, and mail that came from it\nstill verifies. For a domain that is known through the tree, it forgets the key, so that a server\nwhich was made anew is believed.",
			Example: "  umsd peer rm b.example",
			Args:    cli.Args(1, 1), RunE: s.Operate(s.removePeer),
		},
		s.shedCommand(),
	)
}

// allowance is a size that may be nothing.
type allowance struct{ cli.Size }

func (a *allowance) Set(text string) error {
	if text == "0" {
		a.Size = 0
		return nil
	}
	return a.Size.Set(text)
}

func (s Commands) addPeerCommand() *cobra.Command {
	mirror := allowance{wire.DefaultAllowance}
	command := &cobra.Command{
		Use:   "add LINK",
		Short: "Trust another server by its peer link",
		Long: `Trusts another server by its peer link, whatever DNS says, and lifts any block on it. Mail from
its users skips Requests. Unless the other server finds this one through DNS, its operator must
add this one's link too.

Its users may also name this server as a home or mirror of their targets, within the allowance
that --mirror sets. Add the link again to change that.`,
		Example: "  umsd peer add ums-peer-...\n  ssh b.example umsd link | umsd peer add - --mirror 20GiB",
		Args:    cli.Args(1, 1),
		RunE:    func(command *cobra.Command, args []string) error { return s.addPeer(command, args, mirror.Size) },
	}
	command.Flags().Var(&mirror, "mirror", "how much to keep as a home of the peer's targets; 0 for nothing")
	return command
}

// addPeer reads the link first: the command that prints it may need the store.
func (s Commands) addPeer(command *cobra.Command, args []string, mirror cli.Size) error {
	text, err := s.Shell.Link(args[0])
	if err != nil {
		return err
	}
	link, err := wire.ParsePeerLink(text)
	if err != nil {
		return err
	}
	return s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
		if _, err := wire.AddPeer.Call(ctx, agent, link); err != nil {
			return err
		}
		if command.Flags().Changed("mirror") {
			if _, err := wire.Allow.Call(ctx, agent, wire.Allowance{Domain: link.Domain, Bytes: int64(mirror)}); err != nil {
				return err
			}
		}
		return cli.Print(s.Shell, showLink(link), fmt.Sprintf("added %s at %s", link.Domain, strings.Join(link.Endpoints, ", ")))
	})(command, args)
}

func (s Commands) blockPeer(ctx context.Context, agent wire.Caller, args []string) error {
	domain, err := keys.ParseDomain(args[0])
	if err != nil {
		return err
	}
	ended, err := steward.Block(ctx, agent, domain)
	if err != nil {
		return err
	}
	if ended > 0 {
		s.Notef("That ends the delivery there of %s in the queue.", cli.Count(ended, "post"))
	}
	return cli.Print(s.Shell, steward.Peer{Domain: domain, Source: steward.Blocked}, "blocked "+string(domain))
}

func (s Commands) removePeer(ctx context.Context, agent wire.Caller, args []string) error {
	domain, err := keys.ParseDomain(args[0])
	if err != nil {
		return err
	}
	if _, err := wire.RemovePeer.Call(ctx, agent, domain); err != nil {
		return err
	}
	return cli.Print(s.Shell, steward.Peer{Domain: domain, Source: "removed"}, "removed "+string(domain))
}
