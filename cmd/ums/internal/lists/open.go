package lists

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// ruleFlags gives a command a flag for each rule, and returns what applies those that were given.
func ruleFlags(command *cobra.Command) func(wire.ListRules) wire.ListRules {
	flags := command.Flags()
	flags.Bool("moderated", false, "hold subscribers' mail until you approve it")
	flags.Bool("hold-strangers", false, "hold the mail of others, and do not refuse it")
	flags.Bool("open-to-all", false, "let anyone subscribe, and so read every new post, without your approval")
	return func(rules wire.ListRules) wire.ListRules {
		for name, rule := range map[string]*bool{"moderated": &rules.Moderated, "hold-strangers": &rules.HoldStrangers, "open-to-all": &rules.OpenToAll} {
			if flags.Changed(name) {
				*rule, _ = flags.GetBool(name) // It is one.
			}
		}
		return rules
	}
}

func (c Commands) open() *cobra.Command {
	command := &cobra.Command{
		Use:   "open GROUP [ADDRESS]",
		Short: "Give one of your groups a public address",
		Long: `Makes one of your groups a mailing list, at an address at one of your server's domains. That is the
group's name unless you give another.

Your server's gateway is given the group's keys. It can then read the whole group, its past
included, and members are shown so. Only posts from now on go to subscribers.`,
		Example: "  ums list open dev\n  ums list open dev developers@example.net --moderated --open-to-all",
		Args:    cli.Args(1, 2),
	}
	chosen := ruleFlags(command)
	command.RunE = c.Synced(func(ctx context.Context, args []string) error {
		t, err := c.group(ctx, args[0])
		if err != nil {
			return err
		}
		address, err := c.addressFor(t, strings.Join(args[1:], ""))
		if err != nil {
			return err
		}
		was, _, err := c.running(ctx, t)
		if err != nil {
			return err
		}
		return c.enact(ctx, t.Name, address, chosen(was.Rules))
	})
	return command
}

func (c Commands) addressFor(t ua.Target, given string) (keys.Address, error) {
	text := cmp.Or(given, string(t.MailingList), t.Name)
	if !strings.Contains(text, "@") {
		text += "@" + string(c.Agent.Address().Domain())
	}
	address, err := keys.ParseAddress(text)
	if err != nil {
		return "", cli.Usagef("%.80q cannot be a list's address; give one like dev@%s", text, c.Agent.Address().Domain())
	}
	return address, nil
}

func (c Commands) set() *cobra.Command {
	command := &cobra.Command{
		Use: "set LIST", Short: "Change the rules of a list", Args: cli.Args(1, 1),
		Example: "  ums list set dev --moderated\n  ums list set dev --open-to-all=false",
	}
	chosen := ruleFlags(command)
	command.RunE = c.withList(func(ctx context.Context, l list, _ []string) error {
		return c.enact(ctx, l.group, l.Address, chosen(l.Rules))
	})
	return command
}

func (c Commands) enact(ctx context.Context, group string, address keys.Address, rules wire.ListRules) error {
	opened, err := c.Agent.OpenList(ctx, group, address, rules)
	if err != nil {
		return err
	}
	result := list{opened, group}.result()
	mail, strangers, joining := result.rules()
	return cli.Print(c.Shell, result,
		fmt.Sprintf("%s is the mailing list %s, and is readable by your server's gateway", group, address),
		fmt.Sprintf("subscribers' mail is %s, others' is %s, and subscribing is %s", mail, strangers, joining))
}

func (c Commands) close() *cobra.Command {
	return &cobra.Command{
		Use:   "close LIST",
		Short: "End a list, and give its group new keys",
		Long: `Ends a mailing list, and rotates its group so that the gateway can read nothing further. Posts that
were made until now still go out. Its subscribers and held mail are then deleted, and invites to
the group that have not been accepted stop working. It asks first, or without a terminal needs --yes.`,
		Example: "  ums list close dev",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			t, err := c.group(ctx, args[0])
			if err == nil && t.Owner && t.MailingList != "" {
				err = c.Confirm(fmt.Sprintf("end the list %s, and delete its subscribers", t.MailingList))
			}
			if err != nil {
				return err
			}
			done, err := c.Agent.CloseList(ctx, t.Name)
			if err != nil {
				return err
			}
			for _, address := range done.Unreached {
				c.Warn(fmt.Errorf("the new keys have yet to leave for %s; later syncs try again", address))
			}
			return cli.Print(c.Shell, listResult{Name: t.Name, Address: t.MailingList}, t.Name+" is no longer a mailing list, and has new keys")
		}),
	}
}
