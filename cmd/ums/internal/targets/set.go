package targets

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

const (
	goalUsage  = "under popular, make copies until the average look-up takes less than this"
	topicUsage = "one line of `text` that tells its readers what it is about"
)

// Set returns `ums set`.
func (c Commands) Set() *cobra.Command {
	var change target.Change
	var topic string
	var mirrors mirrorFlag
	command := &cobra.Command{
		Use:   "set NAME",
		Short: "Change the topic, strategy, homes or size limit of one of your targets",
		Long: `Changes one of your targets while it is in use. Invites that were given out go on working.

It then says which homes have the change. It exits 1 if one declines: its operator must first run
"umsd peer add" for your server. The change stands even so, and is offered again until it is taken
or you undo it. Your own server keeps a full copy, whether it is a home or not.`,
		Example: `  ums set ops --topic "The disk is full"
  ums set ops --strategy flood
  ums set notes --goal 10ms
  ums set ops --mirror b.example --mirror c.example --quorum 2
  ums set ops --home b.example --no-mirror c.example
  ums set ops --no-mirror b.example --mirror auto
  ums set ops --max-size none`,
		Args: cli.Args(1, 1),
	}
	flags := command.Flags()
	command.RunE = c.Synced(func(ctx context.Context, args []string) error {
		var t ua.Target
		chosen, err := c.chooseMirrors(ctx, args[0], mirrors, change.Home)
		if err != nil {
			return err
		}
		change.AddMirrors = mirrors.with(chosen)
		terms := !reflect.ValueOf(change).IsZero()
		if !terms && !flags.Changed("topic") {
			return cli.Usagef("say what to change, with a flag such as --topic, --strategy or --mirror")
		}
		// The terms go first, since only they can be wrong where the other is right.
		if terms {
			t, err = c.Agent.SetTarget(args[0], change)
		}
		if err == nil && flags.Changed("topic") {
			if err = c.Agent.SetTopic(ctx, args[0], topic); err == nil {
				t, err = c.Agent.Target(ctx, args[0])
			}
		}
		if err != nil {
			return err
		}
		return c.showTerms(ctx, t, "changed "+t.Name, chosen)
	})
	flags.Var(client.Parsed(&topic, parseTopic), "topic", topicUsage+", or \"\" for none")
	flags.Var(client.StrategyFlag(&change.Strategy), "strategy", "the `name` of how it is copied: "+strategies)
	flags.Var((*cli.Duration)(&change.Goal), "goal", goalUsage)
	flags.Var(client.Parsed(&change.Home, keys.ParseDomain), "home", "move its first home to this `domain`")
	flags.Var(client.CheckedFlag(mirrors.add), "mirror", "add this `domain` as a home, or with auto any that offers to be one; may be repeated")
	flags.Var(domainsFlag(&change.DropMirrors), "no-mirror", "drop this `domain` from the mirrors; may be repeated")
	flags.Var(client.Parsed(&change.Quorum, parseQuorum), "quorum", "the `number` of homes that must sign for a post")
	flags.Var(client.Parsed(&change.MaxSize, parseLimit), "max-size", "refuse messages over this `size`, or none")
	return command
}

func parseTopic(text string) (string, error) { return text, target.CheckTopic(text) }

func parseLimit(text string) (*int64, error) {
	var size cli.Size
	if text != "none" {
		if err := size.Set(text); err != nil {
			return nil, err
		}
	}
	return new(int64(size)), nil
}

type termsResult struct {
	targetResult
	webResult
	// Chosen has the mirrors that were left to the server.
	Chosen []keys.Domain `json:"chosen,omitempty"`
	// Homes is absent if they could not be asked, or the user's server is the only one.
	Homes []homeResult `json:"homes,omitempty"`
}

type homeResult struct {
	Domain keys.Domain `json:"domain"`
	// Status is current, refused or waiting.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// onceSynced qualifies the news of a change that the server has yet to hear of.
func (c Commands) onceSynced(news string) string {
	if c.Offline {
		return news + " on this device; it takes effect at the next sync"
	}
	return news
}

// showTerms sends off a target's new terms, and says how each home has taken them.
func (c Commands) showTerms(ctx context.Context, t ua.Target, headline string, chosen chosenMirrors) error {
	trouble := c.Share(ctx)
	if trouble == nil {
		c.awaitListing(ctx, t)
	}
	var homes []wire.Heeding
	if trouble == nil && (t.Home != c.Agent.Address().Domain() || len(t.Terms.Mirrors) > 0) {
		trouble = c.Tolerate(ctx, func(ctx context.Context) (err error) {
			homes, err = c.Agent.Canvass(ctx, t.ID.String())
			return err
		}, "the homes are told with the next sync")
	}
	result, lines, current := termsResult{targetResult: showTarget(t), Chosen: chosen.domains()}, []string{c.onceSynced(headline)}, 0
	result.webResult = c.onTheWeb(ctx, t)
	lines = slices.Concat(lines, result.lines(), chosen.lines())
	for _, home := range homes {
		shown, line := homeResult{Domain: home.Domain, Status: "current"}, "has it"
		switch {
		case home.Trouble == nil:
			current++
		case home.Trouble.Kind == wire.Denied:
			shown.Status, shown.Reason = "refused", home.Trouble.Tamed().Message
			line = "refused: " + shown.Reason
			trouble = errors.Join(trouble, fmt.Errorf("%s declines to be a home of %q; ask its operator, or undo that with `ums set`", home.Domain, t.Name))
		default:
			shown.Status, shown.Reason = "waiting", home.Trouble.Tamed().Message
			line = "will be told again: " + shown.Reason
		}
		result.Homes, lines = append(result.Homes, shown), append(lines, fmt.Sprintf("%s %s", home.Domain, line))
	}
	if len(homes) > 0 && current < t.Terms.Quorum {
		c.Warn(fmt.Errorf("the quorum is %d, and that many homes do not have %q, so no post is delivered until they do", t.Terms.Quorum, t.Name))
	}
	return errors.Join(cli.Print(c.Shell, result, lines...), trouble)
}
