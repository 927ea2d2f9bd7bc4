package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
)

// MaxRecipients bounds the recipients of one message.
const MaxRecipients = 1000

func looksLikeAddress(text string) bool { return strings.Contains(text, "@") }

func looksLikeLink(text string) bool {
	_, ok := linktext.KindOf(text)
	return ok
}

func (s session) parseAddressee(text string) (outbox.Recipient, error) {
	if strings.EqualFold(text, "postmaster") { // RFC 5321 section 4.5.1
		text += "@" + string(s.Self.Domain())
	}
	mailbox, user, err := address.Parse(text)
	r := outbox.Recipient{Label: mailbox, Mailbox: mailbox, Address: user}
	if err == nil && s.Standing(user) == Blocked {
		err = wire.Invalid.Errorf("you have blocked %s; `ums contact add %[1]s` lifts that", user)
	}
	// Other servers may tell letter cases apart (RFC 5321 section 2.4).
	if local, _, _ := strings.Cut(strings.TrimSpace(text), "@"); strings.EqualFold(local, string(user.Name())) && user != "" {
		r.Mailbox = local + "@" + string(user.Domain())
	}
	return r, err
}

func (s session) parseRecipient(text string) (outbox.Recipient, error) {
	switch {
	case looksLikeLink(text):
		invite, err := target.ParseInvite(text)
		if err == nil && invite.Post.IsZero() {
			err = target.ErrNotPoster
		}
		known, _ := s.Held(invite.Target)
		return outbox.Recipient{Label: cmp.Or(known.Title.Name, fmt.Sprintf("target %.10s at %s", invite.Target, invite.Home)), Invite: invite}, err
	case looksLikeAddress(text):
		return s.parseAddressee(text)
	}
	t, err := s.findTarget(text)
	if errors.Is(err, wire.NotFound) {
		return outbox.Recipient{}, wire.NotFound.Errorf("%.80q is not an address, an invite, or one of your targets; write an address like alice@example.org, or see `ums targets`", text)
	} else if err != nil {
		return outbox.Recipient{}, err
	}
	invite, err := t.Invite(t.Home, target.Rights{Post: true})
	if err != nil {
		return outbox.Recipient{}, fmt.Errorf("you may read %q, and not post to it", t.Title.Name)
	}
	return outbox.Recipient{Label: t.Title.Name, Invite: invite}, nil
}

func parseRecipients(texts []string, parse func(string) (outbox.Recipient, error)) (all []outbox.Recipient, _ error) {
	for _, text := range texts {
		r, err := parse(text)
		if err != nil {
			return nil, err
		}
		same := func(other outbox.Recipient) bool {
			return strings.EqualFold(other.Mailbox, r.Mailbox) && other.Invite.Target == r.Invite.Target
		}
		if !slices.ContainsFunc(all, same) {
			all = append(all, r)
		}
	}
	return all, nil
}

// findRecipients fails if any recipient is known to be wrong.
func (a *Agent) findRecipients(ctx context.Context, how sending) (device.Posting, error) {
	p, texts := device.Posting{Addressing: outbox.Addressing{ReturnPath: how.returnPath}, Insist: how.insist}, how.to
	if !how.envelope {
		texts = address.Split(texts)
	}
	if len(texts) == 0 || len(texts) > MaxRecipients {
		return p, wire.Invalid.Errorf("a message needs 1 to %d recipients, and this has %d", MaxRecipients, len(texts))
	}
	// Another device may know a name, or have pinned, trusted or blocked someone.
	switch err := a.device.CatchUp(ctx); {
	case errors.Is(err, ErrOffline) && !how.insist:
		p.Offline = err
	case device.CutOff(err):
		return p, err
	default:
		a.device.Warn(err)
	}
	var err error
	p.To, err = view(a, func(s session) ([]outbox.Recipient, error) {
		if how.envelope {
			return parseRecipients(texts, s.parseAddressee)
		}
		return parseRecipients(texts, s.parseRecipient)
	})
	if err != nil || p.Offline != nil {
		return p, err
	}
	p.Found = a.device.LookUpAll(ctx, p.To)
	for _, r := range p.To {
		if err := p.Found[r].Err; outbox.Hopeless(err) {
			return p, err
		}
	}
	return p, ctx.Err()
}
