package ua

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/live"
	"example.org/ums/ua/internal/replica"
)

// errLive ends the watching of a folder that turns out to be an unstored target's.
var errLive = errors.New("the target is live")

// Tail syncs, calls ready, and then calls each for every message that arrives in
// a folder, or is posted to a live target of that name, until ctx ends or each
// fails. It warns of outages and outlasts them. Meanwhile the user is [Agent.Present].
func (a *Agent) Tail(ctx context.Context, folder Folder, ready func() error, each func(Message) error) error {
	var t replica.Held
	leave := func() {}
	defer func() { leave() }()
	err := a.tailFolder(ctx, folder, func() error {
		var arrived func()
		arrived, leave = a.attend(ctx)
		arrived()
		t, _ = viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(string(folder)) })
		if t.Access != nil && t.Descriptor.Unstored {
			return errLive
		}
		return ready()
	}, each)
	if !errors.Is(err, errLive) {
		return err
	}
	if !t.Reads() {
		return fmt.Errorf("listening to %q: %w", t.Title.Name, target.ErrNotReader)
	}
	// Syncing brings the keys after a rotation, and what other devices have decided.
	both, during := errgroup.WithContext(ctx)
	both.Go(func() error { return a.device.Watch(during, func() (bool, error) { return false, nil }) })
	both.Go(func() error {
		return live.Listen(during, a.device, t, ready, func(p live.Post) error { return each(showLive(t, p)) })
	})
	return both.Wait()
}

func showLive(in replica.Held, p live.Post) Message {
	m := Message{
		ID: p.ID, Folder: Folder(in.Title.Name), From: p.Author.Address, Trust: p.AuthorTrust,
		Subject: p.Subject, Preview: p.Text, Date: p.ID.Time().Std(), Size: p.Size, Type: p.Type, Origin: p.Origin, Unstored: true,
	}
	if p.Origin != "" {
		m.From, m.Trust = keys.Address(p.From), Unsigned
	}
	if p.Origin != "" || p.Sender != p.Author {
		m.Via, m.ViaTrust = p.Sender.Address, p.SenderTrust
	}
	return m
}
