package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

type infoResult struct {
	targetResult
	webResult
	Members []memberResult `json:"members,omitempty"`
	// Online is absent unless the target shows that, and its home has said. It
	// leaves out anyone whose key is not verified.
	Online   []keys.Address  `json:"online,omitzero"`
	Replicas []replicaResult `json:"replicas,omitempty"`
}

type memberResult struct {
	Address  keys.Address `json:"address"`
	Owner    bool         `json:"owner"`
	Post     bool         `json:"post"`
	Read     bool         `json:"read"`
	Verified bool         `json:"verified"`
	Trust    ua.Trust     `json:"trust"`
}

func (m memberResult) String() string {
	text := fmt.Sprintf("%s (%s)", m.Address, targetResult{Owner: m.Owner, Post: m.Post, Read: m.Read}.rights())
	if !m.Verified {
		text += ", " + string(m.Trust)
	}
	return text
}

type replicaResult struct {
	Domain keys.Domain `json:"domain"`
	Home   bool        `json:"home"`
	// Entries counts notices and removals too. Neither is known of one that does not answer.
	Entries *int      `json:"entries,omitempty"`
	Behind  *int      `json:"behind,omitempty"`
	Heard   time.Time `json:"heard,omitzero"`
	Trouble string    `json:"trouble,omitempty"`
}

func (r replicaResult) String() string {
	who := string(r.Domain) + map[bool]string{true: " (home)", false: " (copy)"}[r.Home]
	switch {
	case r.Trouble != "" && r.Heard.IsZero():
		return fmt.Sprintf("%s: no answer: %s", who, r.Trouble)
	case r.Trouble != "":
		return fmt.Sprintf("%s: no answer since %s: %s", who, cli.Time(r.Heard), r.Trouble)
	case *r.Behind > 0:
		return fmt.Sprintf("%s: %d behind", who, *r.Behind)
	}
	return who + ": up to date"
}

// Info returns `ums info`.
func (c Commands) Info() *cobra.Command {
	return &cobra.Command{
		Use: "info NAME", Short: "Describe a target, its members and its replicas", Example: "  ums info ops",
		Args: cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			t, err := c.Agent.Target(ctx, args[0])
			if err != nil {
				return err
			}
			info, err := c.gatherInfo(ctx, t)
			if err != nil {
				return err
			}
			return cli.Print(c.Shell, info, slices.Concat(describeTerms(t), info.lines(), listField("Members", info.Members), info.describeOnline(), listField("Replicas", info.Replicas))...)
		}),
	}
}

// gatherInfo warns of, and leaves out, what only a server that is away could say.
func (c Commands) gatherInfo(ctx context.Context, t ua.Target) (infoResult, error) {
	info := infoResult{targetResult: showTarget(t), webResult: c.onTheWeb(ctx, t)}
	members, err := c.Agent.Members(info.ID)
	for _, m := range members {
		info.Members = append(info.Members, memberResult{m.Address, m.Owner, m.Rights.Post, m.Rights.Read, m.Trust == ua.Verified, m.Trust})
	}
	if err != nil || !t.Rights.Read || t.Expired || info.State == target.Destroyed.String() {
		return info, err
	}
	// A refusal here is of the target, and not of this device.
	ask := func(what string, question func(context.Context, *infoResult) error) {
		if c.Offline || ctx.Err() != nil {
			return
		}
		if err := question(ctx, &info); err != nil && !errors.Is(err, wire.Unsupported) {
			c.Warn(fmt.Errorf("cannot show %s: %w", what, err))
		}
	}
	ask("who is online", c.attendance)
	if !t.Unstored {
		ask("its replicas", c.survey)
	}
	return info, ctx.Err()
}

func (c Commands) attendance(ctx context.Context, info *infoResult) error {
	present, err := c.Agent.Present(ctx, info.ID)
	if err != nil {
		return err
	}
	info.Online = []keys.Address{}
	for _, p := range present {
		if p.Trust == ua.Verified {
			info.Online = append(info.Online, p.Address)
		}
	}
	return nil
}

func (info infoResult) describeOnline() []string {
	if info.Online == nil {
		return nil
	}
	var names []string
	for _, address := range info.Online {
		names = append(names, string(address))
	}
	return []string{cli.Field("Online", cmp.Or(strings.Join(names, " "), "nobody"))}
}

func (c Commands) survey(ctx context.Context, info *infoResult) error {
	replicas, err := c.Agent.Replicas(ctx, info.ID)
	for _, r := range replicas {
		shown := replicaResult{Domain: r.Domain, Home: r.Home}
		if r.Heard != 0 {
			shown.Heard = r.Heard.Std()
		}
		if r.Trouble != nil {
			shown.Trouble = r.Trouble.Tamed().Message
		} else {
			shown.Entries, shown.Behind = &r.Entries, &r.Behind
		}
		info.Replicas = append(info.Replicas, shown)
	}
	return err
}

// listField shows values one below the other, and no line for none.
func listField[T fmt.Stringer](name string, values []T) (lines []string) {
	indent := strings.Repeat(" ", len(cli.Field(name, "")))
	for _, value := range values {
		lines = append(lines, indent+value.String())
	}
	if len(lines) > 0 {
		lines[0] = cli.Field(name, values[0].String())
	}
	return lines
}

var directions = map[target.Direction]string{
	target.Inward: "in: members post", target.Outward: "out: members read", target.Duplex: "both: members post and read",
}

func describeTerms(found ua.Target) []string {
	t, keeps := showTarget(found), "for ever"
	if retention := cli.Duration(found.Retention.Duration()); retention > 0 {
		keeps = "for " + retention.String()
	} else if t.Unstored {
		keeps = "nothing"
	} else if !t.Expires.IsZero() {
		keeps = "all"
	}
	if !t.Expires.IsZero() {
		keeps += ", until the target expires at " + cli.Time(t.Expires)
	}
	lines := []string{
		cli.Field("Name", t.Name), cli.Field("Kind", string(t.Kind)), cli.Field("Id", t.ID),
		cli.Field("Your rights", t.rights()), cli.Field("State", t.State), cli.Field("Messages", strconv.Itoa(t.Messages)),
		cli.Field("Keeps", keeps), cli.Field("Direction", directions[t.Direction]),
		cli.Field("Audience", describeAudience(found)), cli.Field("Address", string(t.Address)),
		cli.Field("Retracts", map[bool]string{true: "the owner, and authors their own", false: "the owner"}[t.Retractable]),
		cli.Field("Size limit", cli.Bytes(cmp.Or(t.MaxSize, tism.MaxSize))),
	}
	if t.MailingList != "" {
		lines = append(lines, cli.Field("List", describeList(t.MailingList)))
	}
	if t.Topic != "" {
		lines = slices.Insert(lines, 1, cli.Field("Topic", t.Topic))
	}
	if t.Media != "" {
		lines = append(lines, cli.Field("Media", t.Media))
	}
	if lines = append(lines, cli.Field("Strategy", t.Strategy)); t.Goal != 0 {
		lines = append(lines, cli.Field("Goal", fmt.Sprintf("look-ups of %d ms on average", t.Goal)))
	}
	lines = append(lines, cli.Field("Home", string(t.Home)))
	if len(t.Mirrors) > 0 {
		lines = append(lines, cli.Field("Mirrors", string(target.JoinDomains(t.Mirrors))), cli.Field("Quorum", fmt.Sprintf("%d of %d", t.Quorum, len(t.Mirrors)+1)))
	}
	return lines
}

func describeAudience(t ua.Target) string {
	switch {
	case t.Terms == nil:
		return ""
	case t.Terms.Audience == target.Colleagues:
		return fmt.Sprintf("open to its owner's organisation: anyone there, and their server, can %s", t.Usual)
	case t.Terms.Audience == target.Anyone:
		return fmt.Sprintf("public: anyone, and any server, can %s", t.Usual)
	}
	return "those who are invited"
}
