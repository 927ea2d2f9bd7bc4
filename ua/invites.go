package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/history"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/talk"
	"example.org/ums/ua/letter"
)

// Invite returns an invite to a target. With no rights named, it gives those
// that are usual for the target's kind. Whoever has it has the rights.
func (a *Agent) Invite(ctx context.Context, name string, rights target.Rights) (target.Invite, error) {
	var invite target.Invite
	err := a.updateFull(func(s session) error {
		t, err := s.findTarget(name)
		if err != nil {
			return err
		}
		place, given := s.Place(t.ID, t.Home), cmp.Or(rights, t.Title.Usual().Within(t.Rights()), t.Rights())
		if charter, _ := s.Charter(t.ID); charter.Policy.Phase != target.Open {
			switch {
			case s.PresentTitle(t).Rotating:
				return wire.Closed.Errorf("%q is getting new keys, and an invite made now would be void", t.Title.Name)
			case rights.Post || !given.Read:
				return wire.Closed.Errorf("%q is closed, so nobody can post to it", t.Title.Name)
			}
			given.Post = false
		}
		invite, err = t.Invite(place.Home, given)
		if invite.Mirrors = target.JoinDomains(place.Mirrors); err != nil || !t.Owns() || !given.Read {
			return err
		}
		for _, link := range s.Chain(t) {
			if link.Owns() && s.OwnCharter(link.Access).Policy.Listing != target.ReadersList {
				s.Amend(link.Access, func(terms *target.Terms) { terms.Listing = target.ReadersList })
			}
		}
		s.roster().Announce(t)
		return nil
	})
	if err != nil {
		return target.Invite{}, err
	}
	// An invite must not get to anyone before its target gets to the agent.
	return invite, a.device.DoChores(ctx)
}

// SendInvite mails an invite to a target, as Invite makes it.
func (a *Agent) SendInvite(ctx context.Context, name string, rights target.Rights, to ...string) (Outgoing, error) {
	invite, err := a.Invite(ctx, name, rights)
	if err != nil {
		return Outgoing{}, err
	}
	text := fmt.Sprintf("%s invites you to %q, to %s.\nAccept with `ums accept` and this message's id, or this link:\n\n%s\n",
		a.Address(), name, invite.Secrets().Rights(), invite.Link())
	return a.Send(ctx, Draft{To: to, Subject: talk.InvitationTo + name, Text: strings.NewReader(text)})
}

// InviteIn returns the first invite in the text of a message.
func (a *Agent) InviteIn(ctx context.Context, id tism.ID) (target.Invite, error) {
	const searched = 1 << 20
	var text strings.Builder
	err := a.Read(ctx, id, letter.Visitor{Text: func(piece io.Reader) error {
		_, err := io.Copy(&text, io.LimitReader(piece, int64(searched-text.Len())))
		return err
	}})
	if err != nil {
		return target.Invite{}, err
	}
	link, ok := linktext.Find(linktext.Invite, text.String())
	if !ok {
		return target.Invite{}, fmt.Errorf("message %.10s holds no invite (an offer of a target is taken up with `ums transfer NAME --accept`)", id)
	}
	return target.ParseInvite(link)
}

// Accept takes up an invite. The target is known by the name given, or else by
// its owner's name for it. Rights add to any that the user has in it already.
func (a *Agent) Accept(ctx context.Context, invite target.Invite, name string) (Target, error) {
	charter, err := a.device.Describe(ctx, replica.InvitedTo(invite))
	if err != nil {
		return Target{}, err
	}
	access, err := target.Unlock(charter.Descriptor, invite.Secrets())
	if err != nil {
		return Target{}, fmt.Errorf("the invite does not fit its target: %w", err)
	}
	if charter.Alive(a.self.Now()) != nil || charter.Policy.Phase != target.Open && !access.Reads() {
		return Target{}, wire.Closed.Errorf("the invite's target is closed")
	}
	lineage, _ := history.Trace(ctx, a.device, access, charter) // Each sync tries for the rest, and warns.
	var t replica.Held
	err = a.updateFull(func(s session) (err error) {
		t, err = s.join(lineage, name)
		return err
	})
	if err == nil {
		err = a.device.Flush(ctx)
	}
	if err == nil && t.Reads() && !t.Owns() {
		err = a.device.Follow(ctx, t, append([]keys.Domain{invite.Home}, invite.Mirrors.List()...)...)
	}
	if err != nil {
		return Target{}, err
	}
	return peek(a, func(s session) Target { return s.describeTarget(t) })
}

func (s session) join(lineage history.Lineage, name string) (replica.Held, error) {
	charter := lineage[0].Charter
	t := replica.Held{Access: lineage[0].Access, Home: charter.Policy.Home}
	back := s.HasLeft(t.ID)
	had, known := s.Held(t.ID)
	if earlier, in := lineage.Known(s.Tx); !known && in && !s.Replaced(earlier.ID) {
		had, known, t.Title = earlier, true, earlier.Title
	}
	theirs, _ := t.OpenTitle(charter.Policy.Title) // The user can name one that has no title.
	switch {
	case (!known || back) && theirs.Rotating && charter.Policy.Audience != target.Anyone, back && s.Replaced(t.ID):
		return t, wire.Closed.Errorf("this invite is from before the target was rotated; ask for a new one")
	case !known && name == "" && s.roster().Rejoin(t, charter):
	case !known, back:
		free, err := s.freeName(cmp.Or(name, theirs.Name))
		if err != nil {
			return t, fmt.Errorf("%w, with --as", err)
		}
		t.Title = theirs
		t.Title.Name = free
	case had.Title.Name == "":
		return t, errors.New("this invite leads to your own inbox")
	case name != "" && replica.Fold(name) != replica.Fold(had.Title.Name):
		return t, wire.Exists.Errorf("you know this target as %q already; accept it without --as", had.Title.Name)
	}
	if s.Hold(t); back {
		s.Return(t)
	}
	s.LogHomes(charter)
	lineage.Adopt(s.Tx)
	t, _ = s.Held(t.ID)
	s.roster().Announce(t)
	return t, nil
}
