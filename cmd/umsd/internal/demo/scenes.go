package demo

import (
	"context"
	"errors"
	"strings"

	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// room is the one in which Bob answers.
const room = "garden"

// Converse gives You something of each kind to read, and an invite to accept.
func (c Cast) Converse(ctx context.Context) error {
	if _, err := c.You.AddWatch(ctx, ua.Watch{Name: "frost", Search: ua.WatchSearch{Words: []string{"frost"}}, Reach: ua.WatchPrivate}); err != nil {
		return err
	}
	for _, scene := range []func(context.Context) error{c.blog, c.group, c.voiceMail, c.invitation, c.chat, c.You.Sync} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

// found makes a target, and has some people join it.
func found(ctx context.Context, owner *ua.Agent, kind target.Kind, name, topic string, members ...*ua.Agent) error {
	if _, err := owner.NewTarget(kind, name, ua.TargetOptions{Topic: topic}); err != nil {
		return err
	}
	invite, err := owner.Invite(ctx, name, target.Rights{})
	for _, member := range members {
		if err == nil {
			_, err = member.Accept(ctx, invite, name)
		}
	}
	return err
}

func (c Cast) post(ctx context.Context, from *ua.Agent, to, subject, text string, files ...letter.Attachment) (ua.Outgoing, error) {
	sent, err := from.Send(ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader(text), Attachments: files})
	if err != nil {
		return sent, err
	}
	return sent, deliver(ctx, from, sent, c.You)
}

func (c Cast) blog(ctx context.Context) error {
	const name = "plot notes"
	if err := found(ctx, c.Bob, target.Blog, name, "A year on the allotment", c.You); err != nil {
		return err
	}
	_, first := c.post(ctx, c.Bob, name, "Digging less", "This year the beds get a hand's depth of compost, and no spade.\n\nThe worms do the rest, and they work weekends.")
	_, second := c.post(ctx, c.Bob, name, "What to sow first", "Broad beans and sweet peas can go in now, under glass.\n\nKeep the tomatoes back until the last frost has gone.")
	return errors.Join(first, second)
}

func (c Cast) group(ctx context.Context) error {
	const name = "tool shed"
	if err := found(ctx, c.Alice, target.Group, name, "Lend, borrow and mend", c.Bob, c.You); err != nil {
		return err
	}
	asked, err := c.post(ctx, c.Bob, name, "Has anyone a wheelbarrow?", "Mine has lost its wheel, and is now only a barrow.")
	if err = errors.Join(err, c.Alice.Sync(ctx)); err != nil {
		return err
	}
	answer, err := c.Alice.Reply(ctx, asked.ID, ua.Draft{Text: strings.NewReader("Take the green one. It is behind the water butt.")})
	if err != nil {
		return err
	}
	return deliver(ctx, c.Alice, answer, c.You)
}

func (c Cast) voiceMail(ctx context.Context) error {
	_, err := c.post(ctx, c.Alice, string(c.You.Address()), "The new bell for the gate", "This is what it sounds like. Too much?", file("bell.wav", bell()))
	return err
}

func (c Cast) invitation(ctx context.Context) error {
	const name = "harvest supper"
	if err := found(ctx, c.Bob, target.Room, name, "Who brings what"); err != nil {
		return err
	}
	sent, err := c.Bob.SendInvite(ctx, name, target.Rights{}, addresses(c.You)...)
	if err != nil {
		return err
	}
	return deliver(ctx, c.Bob, sent, c.You)
}

func (c Cast) chat(ctx context.Context) error {
	if err := found(ctx, c.Alice, target.Room, room, "Saturdays from ten", c.Bob, c.You); err != nil {
		return err
	}
	for _, line := range []struct {
		by   *ua.Agent
		text string
	}{
		{c.Alice, "The compost comes on Saturday morning."},
		{c.Alice, "Two cubic metres, so bring gloves."},
		{c.Bob, "I will be there at ten, with a flask."},
		{c.You, "Count me in."},
		{c.Bob, "Good. Say something here, and I will answer from my own server."},
	} {
		sent, err := line.by.SendTexts(ctx, []string{room}, "", line.text)
		if err != nil {
			return err
		}
		if err := deliver(ctx, line.by, sent[0], c.You); err != nil {
			return err
		}
	}
	return nil
}
