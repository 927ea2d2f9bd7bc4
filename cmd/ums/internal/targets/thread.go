package targets

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// newFromThread is ums new with --from. It makes nothing until the user has agreed.
func (c Commands) newFromThread(ctx context.Context, kind target.Kind, name string, o ua.TargetOptions, id string) error {
	preset, _ := kind.Preset()
	if reads := cmp.Or(o.Direction.Rights(), preset.Invited).Read; !reads || o.Unstored || preset.Lifetime.Unstored {
		return cli.Usagef("--from needs a target that keeps messages for its members to read; try `ums new group`")
	}
	ids, err := c.Find(ctx, id)
	if err != nil {
		return err
	}
	thread, err := c.Agent.Thread(ctx, ids[0])
	if err != nil {
		return err
	}
	c.previewThread(thread, o.Audience)
	if err := c.Confirm("share these messages"); err != nil {
		return err
	}
	t, err := c.Agent.NewTarget(kind, name, o)
	if err != nil {
		return err
	}
	invitation, err := c.Agent.ShareThread(ctx, t.Name, thread)
	if err != nil {
		return cli.Advise(err, fmt.Sprintf("nobody was invited; `ums destroy %s`, and try again", t.Name))
	}
	lines := []string{fmt.Sprintf("made the %s %s", t.Kind, t.Name)}
	for _, d := range invitation.Deliveries {
		lines = append(lines, fmt.Sprintf("invitation %s %s", client.Whereabouts[d.Status], d.To))
	}
	return cmp.Or(cli.Print(c.Shell, showTarget(t), lines...), invitation.Err())
}

func (c Commands) previewThread(thread ua.Thread, audience target.Audience) {
	c.Notef("The thread:")
	for _, m := range thread.Messages {
		var notes []string
		if m.LeftOut {
			notes = append(notes, "LEFT OUT, as it could show a blind copy")
		}
		if m.Cleaned {
			notes = append(notes, "as an unsigned copy without its Bcc")
		}
		if len(m.NewTo) > 0 {
			notes = append(notes, "new to "+strings.Join(m.NewTo, ", "))
		}
		line := fmt.Sprintf("  %s  %s  %.60s  %.60s", client.Short(m.ID), cli.Time(m.Date), m.From, cmp.Or(m.Subject, m.Preview))
		if len(notes) > 0 {
			line += "  [" + strings.Join(notes, "; ") + "]"
		}
		c.Notef("%s", line)
	}
	c.Notef("To be invited: %s", cmp.Or(strings.Join(thread.Invited, ", "), "nobody"))
	if len(thread.Uninvited) > 0 {
		c.Notef("Not invited, as they are blocked or have no ums account: %s", strings.Join(thread.Uninvited, ", "))
	}
	if audience != target.Invitees {
		c.Notef("With --%s, others can join and read it all too.", audience)
	}
	if thread.Unnamed {
		c.Notef("The thread does not name you, so this shows that you had a copy.")
	}
}
