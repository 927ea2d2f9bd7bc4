package targets

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// New returns `ums new`.
func (c Commands) New() *cobra.Command {
	var o ua.TargetOptions
	var expire, lasts cli.Duration
	var maxSize cli.Size
	var retractable bool
	var from string
	var audience audienceFlags
	var mirrors mirrorFlag
	command := &cobra.Command{
		Use:   "new KIND NAME",
		Short: "Make a mailbox, a room, a blog or another target",
		Long: `Makes a target, which you own and read under its name. A kind is a preset; flags change any part.

  KIND       MEMBERS        STRATEGY  ALSO
  mailbox    post           keep
  pager      post           instant   4 KiB at most
  voicemail  post           keep      audio only
  fax        post           keep      images only
  room       post and read  instant   retractable
  live       post and read  instant   nothing is stored
  group      post and read  flood     retractable
  blog       read           popular   retractable
  forum      post and read  pull      retractable
  digest     read           keep      retractable

Members are those whom you invite. With --org or --public your server gives out invites too, and so
could itself do what a member can. With --public it also lists the name, kind and topic for "ums find".

With the strategy hold, pull or popular, a body over 64 KiB stays at its sender's server, at their
cost, and may be lost if that server is. With the others the target's home takes a copy.`,
		Example: `  ums new mailbox codes --expire-after 30d
  ums new room ops --org --topic "Keeping it all running"
  ums new group picnic --from 3fq2
  ums new blog notes --public
  ums new group board --mirror b.example --mirror c.example --quorum 2
  ums new room lobby --mirror auto --mirror auto
  ums new room launch --direction out --lasts 7d`,
		Args: cli.Args(2, 2),
	}
	command.RunE = c.Synced(func(ctx context.Context, args []string) error {
		kind, err := target.ParseKind(args[0])
		if err != nil {
			return cli.Usagef("%w", err)
		}
		if o.Audience, err = audience.chosen(); err != nil {
			return err
		}
		if o.ExpireAfter, o.MaxSize = time.Duration(expire), int64(maxSize); lasts != 0 {
			o.ExpireAt = time.Now().Add(time.Duration(lasts))
		}
		if command.Flags().Changed("retractable") {
			o.Retractable = &retractable
		}
		if o.Audience != target.Invitees && !c.Offline && !strings.Contains(args[1], "@") {
			if _, err := c.Agent.OpenInvite(ctx, args[1]); err == nil {
				return fmt.Errorf("there is an open target called %q already; join it with `ums accept`, or choose another name", args[1])
			}
		}
		chosen, err := c.chooseMirrors(ctx, "", mirrors)
		if err != nil {
			return err
		}
		if o.Mirrors = mirrors.with(chosen); command.Flags().Changed("from") {
			for _, line := range chosen.lines() {
				c.Notef("%s", line)
			}
			return c.newFromThread(ctx, kind, args[1], o, from)
		}
		t, err := c.Agent.NewTarget(kind, args[1], o)
		if err != nil {
			return err
		}
		return c.showTerms(ctx, t, fmt.Sprintf("made the %s %s%s", t.Kind, t.Name, openness(t, c.Agent.Address().Domain())), chosen)
	})
	flags := command.Flags()
	flags.Var(client.Parsed(&o.Topic, parseTopic), "topic", topicUsage)
	flags.Var(&expire, "expire-after", "delete each message at this age (default: never)")
	flags.Var(&lasts, "lasts", "delete the whole target after this long (default: never)")
	flags.BoolVar(&o.Unstored, "unstored", false, "store nothing: posts reach only those who are online")
	flags.Var(client.Parsed(&o.Direction, target.ParseDirection), "direction", "the `way` that posts go: in (members post), out (members read) or both")
	audience.addFlags(command)
	flags.BoolVar(&retractable, "retractable", false, "let authors take back their posts; =false forbids it")
	flags.Var(&maxSize, "max-size", "refuse larger messages")
	flags.StringVar(&o.Media, "media", "", "every post must carry this `type`, such as image or application/pdf")
	flags.Var(client.StrategyFlag(&o.Strategy), "strategy", "the `name` of how it is copied: "+strategies)
	flags.Var((*cli.Duration)(&o.Goal), "goal", goalUsage+" (default 25ms)")
	flags.Var(client.CheckedFlag(mirrors.add), "mirror", "another `domain` whose server keeps it too, or auto for any that offers to; may be repeated")
	flags.Var(client.Parsed(&o.Quorum, parseQuorum), "quorum", "the `number` of homes that must sign for a post (default: half, rounded up)")
	flags.StringVar(&from, "from", "", "start it with the mail thread that message `ID` is in, and invite its people; shows that and asks first")
	return command
}

// openness tells an owner how others join, if they need no invite.
func openness(t ua.Target, domain keys.Domain) string {
	switch t.Terms.Audience {
	case target.Colleagues:
		return fmt.Sprintf("; any colleague can accept it by that name, to %s", t.Usual)
	case target.Anyone:
		return fmt.Sprintf("; anyone can accept %s@%s, to %s", t.Name, domain, t.Usual)
	}
	return ""
}
