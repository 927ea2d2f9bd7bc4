package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/internal/linktext"
	"example.org/ums/target"
)

func (c *client) inviteCommand() *cobra.Command {
	var rights target.Rights
	var w waiting
	command := &cobra.Command{
		Use:   "invite NAME [ADDRESS]...",
		Short: "Invite people to a target, or print an invite",
		Long: `Mails an invite to each address, or with none prints it. Whoever has an invite has its rights, and
can pass them on. With neither flag it gives what is usual for the kind: for a mailbox, posting.`,
		Example: "  ums invite orders\n  ums invite orders bob@b.example\n  ums invite orders carol@a.example --post --read",
		Args:    cli.Args(1, -1),
		RunE: c.synced(func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				return c.conclude(ctx, w)(c.agent.SendInvite(ctx, args[0], rights, args[1:]...))
			}
			invite, err := c.agent.Invite(ctx, args[0], rights)
			if err != nil {
				return err
			}
			return cli.Print(c.Shell, linkResult{invite.Link()}, invite.Link())
		}),
	}
	command.Flags().BoolVar(&rights.Post, "post", false, "give the right to post")
	command.Flags().BoolVar(&rights.Read, "read", false, "give the right to read everything in it")
	w.addFlags(command)
	return command
}

func (c *client) acceptCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:     "accept INVITE-or-ID",
		Short:   "Take up an invite",
		Long:    "Takes up an invite, given as its link or as the id of the message that brought it. You can then\nsend to the target, or list it, by name.",
		Example: "  ums accept ums-invite-...\n  ums accept 3fq2 --as bobs-orders",
		Args:    cli.Args(1, 1),
		RunE: c.synced(func(ctx context.Context, args []string) error {
			invite, err := c.findInvite(ctx, args[0])
			if err != nil {
				return err
			}
			t, err := c.agent.Accept(ctx, invite, name)
			if err != nil {
				return err
			}
			if err := cli.Print(c.Shell, showTarget(t), fmt.Sprintf("accepted %s at %s; you may %s", t.Name, t.Home, t.Rights)); err != nil {
				return err
			}
			return c.tolerate(ctx, c.agent.Sync, "its messages come with the next sync")
		}),
	}
	command.Flags().StringVar(&name, "as", "", "your own `name` for the target (default: its owner's)")
	return command
}

func (c *client) findInvite(ctx context.Context, arg string) (target.Invite, error) {
	text, err := c.Link(arg)
	if err != nil {
		return target.Invite{}, err
	}
	const longestID = 64
	if _, isLink := linktext.KindOf(text); isLink || arg == "-" || len(text) > longestID {
		return target.ParseInvite(text)
	}
	ids, err := c.find(ctx, text)
	if err != nil {
		return target.Invite{}, fmt.Errorf("%w, and an invite starts with %q", err, linktext.Invite)
	}
	return c.agent.InviteIn(ctx, ids[0])
}
