package account

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

type moveResult struct {
	Address keys.Address `json:"address"`
}

// Move returns `ums move`.
func (c Commands) Move() *cobra.Command {
	var alone bool
	command := &cobra.Command{
		Use:   "move LINK",
		Short: "Take your account to another server",
		Long: "Takes your account to the server whose operator made the link, with `umsd user add`. Your keys, mail,\n" +
			"folders, contacts and targets go along, your other devices follow by themselves, and mail to your old\n" +
			"address still reaches you. It says what will change, and asks first. If it is interrupted, repeat it.\n\n" +
			"If your server is gone for good, add --phrase, which reads your recovery phrase from standard input.\n" +
			"Only what this device has goes along then, and your other devices must join again.",
		Example:     "  ums move ums-join-...\n  ums move - --yes < link.txt",
		Args:        cli.Args(1, 1),
		Annotations: client.Unhurried,
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			_, link, err := profileAndLink(c, args[0], wire.ParseJoinLink)
			if err != nil {
				return err
			}
			moved, err := c.relocate(ctx, link, alone)
			if err != nil {
				return err
			}
			c.Agent = moved
			return cli.Print(c.Shell, moveResult{moved.Address()}, fmt.Sprintf("you are now %s", moved.Address()))
		}),
	}
	command.Flags().BoolVar(&alone, "phrase", false, "move by your recovery phrase, without your old server")
	return command
}

func (c Commands) relocate(ctx context.Context, link wire.JoinLink, alone bool) (*ua.Agent, error) {
	if !alone {
		return c.Agent.Relocate(ctx, link, c.agreeToMove)
	}
	phrase, err := c.readPhrase()
	if err != nil {
		return nil, err
	}
	return c.Agent.RelocateAlone(ctx, link, phrase, c.agreeToMove)
}

func (c Commands) agreeToMove(o ua.Outlook) error {
	from, to := o.From.Domain(), o.To.Domain()
	note := func(names []string, format string, args ...any) {
		if len(names) > 0 {
			c.Notef("%s: %s", fmt.Sprintf(format, args...), strings.Join(names, ", "))
		}
	}
	note(each(o.Public, strconv.Quote), "These public targets get their names, pages and feeds at %s, and lose those at %s", to, from)
	note(each(o.Org, strconv.Quote), "These keep their members, but nobody can join them by name any more")
	note(each(o.Hooked, strconv.Quote), "The webhooks of these need the web address of %s in their URLs", to)
	note(each(o.Uncopied, strconv.Quote), "Your large posts in these stay at %s, and can be read only while it runs", from)
	note(each(o.Addresses, func(a keys.Address) string { return string(a) }), "You can no longer send as")
	note(each(o.Unreached, func(d keys.Domain) string { return string(d) }), "%s cannot reach these now, so mail and posts to and from them would wait", to)
	note(each(o.Lapsing, strconv.Quote), "These values in the directory have a secret, or an old signature, and expire unless you put them again")
	if o.Asks {
		c.Notef("Your offers to take questions go along, but questions asked so far can no longer be answered.")
	}
	if o.Alone {
		c.Notef("Mail and large bodies that this device has not fetched stay at %s, as does whatever is still sent there.", from)
		c.Notef("Mailing lists, offers to take questions and kept values end, and your other devices must join again, in new profiles.")
		return c.Confirm(fmt.Sprintf("give up %s, and take what this device has to %s", o.From, o.To))
	}
	return c.Confirm(fmt.Sprintf("move %s, with %s of mail, to %s, and close the account at %s", o.From, cli.Bytes(o.Size), o.To, from))
}

func each[T any](all []T, text func(T) string) (texts []string) {
	for _, one := range all {
		texts = append(texts, text(one))
	}
	return texts
}
