package targets

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/internal/linktext"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Invite returns `ums invite`.
func (c Commands) Invite() *cobra.Command {
	var rights target.Rights
	var w client.Waiting
	command := &cobra.Command{
		Use:   "invite NAME [ADDRESS]...",
		Short: "Invite people to a target, or print an invite",
		Long: `Mails an invite to each address, or with none prints it. Whoever has an invite has its rights, and
can pass them on. With neither flag it gives what is usual for the kind: see "ums new".`,
		Example: "  ums invite orders\n  ums invite orders bob@b.example\n  ums invite orders carol@a.example --post --read",
		Args:    cli.Args(1, -1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				return c.Conclude(ctx, w)(c.Agent.SendInvite(ctx, args[0], rights, args[1:]...))
			}
			invite, err := c.Agent.Invite(ctx, args[0], rights)
			if err != nil {
				return err
			}
			return cli.Print(c.Shell, client.LinkResult{Link: invite.Link()}, invite.Link())
		}),
	}
	command.Flags().BoolVar(&rights.Post, "post", false, "give the right to post")
	command.Flags().BoolVar(&rights.Read, "read", false, "give the right to read everything in it")
	w.AddFlags(command)
	return command
}

// Accept returns `ums accept`.
func (c Commands) Accept() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "accept INVITE-or-ID-or-NAME",
		Short: "Take up an invite, or join an open target",
		Long: `Takes up an invite, given as its link or as the id of the message that brought it. NAME joins a
colleague's open target, and NAME@DOMAIN a public one anywhere. You can then send to the target, or
list it, by name.`,
		Example: "  ums accept ums-invite-...\n  ums accept 3fq2 --as bobs-orders\n  ums accept ops\n  ums accept notes@b.example",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			invite, err := c.findInvite(ctx, args[0])
			if err != nil {
				return err
			}
			t, err := c.Agent.Accept(ctx, invite, name)
			if err != nil {
				return err
			}
			lines := []string{fmt.Sprintf("accepted %s at %s; you may %s", t.Name, t.Home, t.Rights)}
			if t.Terms != nil && t.Terms.Phase != target.Open && !t.Rotating {
				lines[0] = fmt.Sprintf("accepted %s at %s; it is closed, and you may read it", t.Name, t.Home)
			}
			if t.Terms != nil && t.Terms.Audience != target.Invitees {
				lines = append(lines, "it is "+describeAudience(t))
			}
			if t.MailingList != "" {
				lines = append(lines, "it is the mailing list "+describeList(t.MailingList))
			}
			if err := cli.Print(c.Shell, showTarget(t), lines...); err != nil {
				return err
			}
			return c.Tolerate(ctx, c.Agent.Sync, "its messages come with the next sync")
		}),
	}
	command.Flags().StringVar(&name, "as", "", "your own `name` for the target (default: its owner's)")
	return command
}

func (c Commands) findInvite(ctx context.Context, arg string) (target.Invite, error) {
	text, err := c.Link(arg)
	if err != nil {
		return target.Invite{}, err
	}
	if _, isLink := linktext.KindOf(text); isLink || arg == "-" || strings.HasPrefix(text, string(linktext.Invite)) {
		return target.ParseInvite(text)
	}
	// A message comes first, so that nobody can make a target stand in for one.
	id, notMail := c.Agent.Find(text)
	if notMail == nil {
		var invite target.Invite
		if invite, notMail = c.Agent.InviteIn(ctx, id); notMail == nil {
			return invite, nil
		}
	}
	// What may be a mangled link is a secret, and goes to no server.
	if name, _, _ := strings.Cut(text, "@"); len(name) > wire.MaxOpenName {
		return target.ParseInvite(text)
	}
	invite, err := c.Agent.OpenInvite(ctx, text)
	if errors.Is(err, wire.NotFound) && !strings.Contains(text, "@") {
		err = fmt.Errorf("%w; %w, and an invite starts with %q; for one that came by mail, give the message's id", err, notMail, linktext.Invite)
	}
	return invite, err
}
