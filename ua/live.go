package ua

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/live"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// liveWay returns the way to a posting's recipient if that is an unstored target,
// and otherwise the zero way.
func (a *Agent) liveWay(p device.Posting) (outbox.Way, error) {
	if !slices.ContainsFunc(p.To, func(r outbox.Recipient) bool { return r.Mailbox == "" }) {
		return outbox.Way{}, nil
	}
	return view(a, func(s session) (outbox.Way, error) {
		for _, r := range p.To {
			if r.Mailbox != "" {
				continue
			}
			switch way, ok := s.WayTo(r); {
			case !ok || !way.Descriptor.Unstored:
			case len(p.To) > 1:
				return way, wire.Invalid.Errorf("%q is live, and stores nothing, so it cannot share a message with other recipients; send to it alone", r.Label)
			case p.Offline != nil:
				return way, fmt.Errorf("%q is live, so nothing waits in the outbox for it: %w", r.Label, p.Offline)
			default:
				return way, nil
			}
		}
		return outbox.Way{}, nil
	})
}

// cast is the end of send for an unstored target.
func (a *Agent) cast(ctx context.Context, way outbox.Way, p device.Posting) (sent []Outgoing, _ error) {
	for _, m := range p.Messages {
		if m.TISM.Large() && !m.PassedOn {
			a.device.Warn(a.device.Bodies.Remove(m.ID))
		}
		done := Delivery{Message: m.ID, To: p.To[0].Label, Subject: m.Summary.Subject, Since: m.ID.Time().Std(), Status: wire.Delivered}
		sent = append(sent, Outgoing{m.ID, []Delivery{done}})
	}
	if err := live.Cast(ctx, a.device, way, p.Messages); err != nil {
		return nil, fmt.Errorf("not sent to %q: %w", p.To[0].Label, err)
	}
	return sent, nil
}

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
		Subject: p.Subject, Preview: p.Text, Date: p.ID.Time().Std(), Size: p.Size, Type: p.Type, Unstored: true,
	}
	if p.Origin != "" {
		m.From, m.Trust = keys.Address(p.From), Unsigned
	}
	if p.Origin != "" || p.Sender != p.Author {
		m.Via, m.ViaTrust = p.Sender.Address, p.SenderTrust
	}
	return m
}
