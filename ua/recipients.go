package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/outbox"
)

// MaxRecipients bounds the recipients of one message.
const MaxRecipients = 1000

// recipients are those of one message, as far as they could be looked up.
type recipients struct {
	all []outbox.Recipient
	// waiting says why there is no way to some of them yet.
	waiting map[outbox.Recipient]error
	// offline is set if the user's own agent could not be reached.
	offline error
}

func looksLikeAddress(text string) bool { return strings.Contains(text, "@") }

func looksLikeLink(text string) bool {
	_, ok := linktext.KindOf(text)
	return ok
}

// splitRecipients also takes lists of addresses as they stand in a header.
func splitRecipients(texts []string) []string {
	var split []string
	for _, text := range texts {
		list, err := mail.ParseAddressList(strings.TrimRight(strings.ReplaceAll(text, ";", ","), ", "))
		if err != nil {
			split = append(split, text)
		}
		for _, each := range list {
			split = append(split, each.Address)
		}
	}
	return split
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
		address, err := keys.ParseAddress(text)
		if err == nil && s.Standing(address) == Blocked {
			err = fmt.Errorf("you have blocked %s; `ums contact add %s` lifts that", address, address)
		}
		return outbox.Recipient{Label: string(address), Address: address}, err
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

func (s session) parseRecipients(texts []string) (all []outbox.Recipient, _ error) {
	for _, text := range texts {
		r, err := s.parseRecipient(text)
		if err != nil {
			return nil, err
		}
		same := func(other outbox.Recipient) bool {
			return other.Address == r.Address && other.Invite.Target == r.Invite.Target
		}
		if !slices.ContainsFunc(all, same) {
			all = append(all, r)
		}
	}
	return all, nil
}

// findRecipients fails if any recipient is known to be wrong.
func (a *Agent) findRecipients(ctx context.Context, texts []string) (recipients, error) {
	texts = splitRecipients(texts)
	if len(texts) == 0 || len(texts) > MaxRecipients {
		return recipients{}, fmt.Errorf("a message needs 1 to %d recipients, and this has %d", MaxRecipients, len(texts))
	}
	var found recipients
	// Another device may know a name, or have pinned, trusted or blocked someone.
	switch err := a.catchUp(ctx); {
	case errors.Is(err, ErrOffline):
		found.offline = err
	case cutOff(err):
		return found, err
	default:
		a.warn(err)
	}
	var err error
	found.all, err = view(a, func(s session) ([]outbox.Recipient, error) { return s.parseRecipients(texts) })
	if err != nil || found.offline != nil {
		return found, err
	}
	found.waiting = a.lookUpAll(ctx, found.all)
	for _, r := range found.all {
		if err := found.waiting[r]; outbox.Hopeless(err) {
			return found, err
		}
	}
	return found, ctx.Err()
}
