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
)

// MaxRecipients bounds the recipients of one message.
const MaxRecipients = 1000

// recipient is one place that a message is to go: a person, or a target.
type recipient struct {
	// label is what the user is shown. It is never a secret.
	label   string
	address keys.Address
	invite  target.Invite
}

// recipients are those of one message, as far as they could be looked up.
type recipients struct {
	all []recipient
	// waiting says why there is no way to some of them yet.
	waiting map[recipient]error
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

func (s *session) parseRecipient(text string) (recipient, error) {
	switch {
	case looksLikeLink(text):
		invite, err := target.ParseInvite(text)
		if err == nil && invite.Post.IsZero() {
			err = target.ErrNotPoster
		}
		return recipient{label: cmp.Or(s.title(invite.Target).Name, fmt.Sprintf("target %.10s at %s", invite.Target, invite.Home)), invite: invite}, err
	case looksLikeAddress(text):
		address, err := keys.ParseAddress(text)
		if err == nil && s.contact(address).Standing == Blocked {
			err = fmt.Errorf("you have blocked %s; `ums contact add %s` lifts that", address, address)
		}
		return recipient{label: string(address), address: address}, err
	}
	t, err := s.findTarget(text)
	if errors.Is(err, wire.NotFound) {
		return recipient{}, wire.NotFound.Errorf("%.80q is not an address, an invite, or one of your targets; write an address like alice@example.org, or see `ums targets`", text)
	} else if err != nil {
		return recipient{}, err
	}
	invite, err := t.Invite(t.home, target.Rights{Post: true})
	if err != nil {
		return recipient{}, fmt.Errorf("you may read %q, and not post to it", t.title.Name)
	}
	return recipient{label: t.title.Name, invite: invite}, nil
}

// parseRecipients also reports whether each has a way that needs no look-up.
func (s *session) parseRecipients(texts []string) (all []recipient, settled bool, err error) {
	settled = true
	for _, text := range texts {
		r, err := s.parseRecipient(text)
		if err != nil {
			return nil, false, err
		}
		if !slices.ContainsFunc(all, func(other recipient) bool {
			return other.address == r.address && other.invite.Target == r.invite.Target
		}) {
			all, settled = append(all, r), settled && s.settled(r)
		}
	}
	return all, settled, nil
}

// findRecipients fails if any recipient is known to be wrong.
func (a *Agent) findRecipients(ctx context.Context, texts []string) (recipients, error) {
	texts = splitRecipients(texts)
	if len(texts) == 0 || len(texts) > MaxRecipients {
		return recipients{}, fmt.Errorf("a message needs 1 to %d recipients, and this has %d", MaxRecipients, len(texts))
	}
	found := recipients{waiting: map[recipient]error{}}
	parse := func(s *session) (settled bool, err error) {
		found.all, settled, err = s.parseRecipients(texts)
		return settled, err
	}
	settled, err := view(a, parse)
	if settled || err != nil && !errors.Is(err, wire.NotFound) {
		return found, err
	}
	// Another device may know the name, or have pinned a key or got a mailbox.
	if err := a.catchUp(ctx, false); errors.Is(err, ErrOffline) {
		found.offline = err
	} else if err != nil {
		return found, err
	}
	if _, err := view(a, parse); err != nil || found.offline != nil {
		return found, err
	}
	found.waiting = a.lookUpAll(ctx, found.all)
	for _, r := range found.all {
		if err := found.waiting[r]; hopeless(err) {
			return found, err
		}
	}
	return found, ctx.Err()
}

// hopeless reports whether a look-up has failed in a way that waiting cannot mend.
func hopeless(err error) bool {
	_, changed := errors.AsType[*KeyChangedError](err)
	return changed || wire.Final(err)
}
